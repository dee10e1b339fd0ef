# Long runs, one package at a time so that they do not disturb each other. RUN=Store picks some by name.
# EVIDENCE_CORPUS names ten finished runs of testdata/corpus; without it they are generated into the cache, once.
RUN ?= .

.PHONY: bench soak

bench soak: build
	scripts/setup.sh $@
	go test -tags $@ -count 1 -p 1 -timeout 2h -v -run '$(RUN)' ./test/$@/...
