# Not built or run by us. Build it from the root of the checkout:
#   docker build -f deploy/Dockerfile -t evidence .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY examples examples
COPY internal internal
RUN CGO_ENABLED=0 go build -trimpath -o /evidence ./cmd/evidence

# Node is here only for npm, which installs Playwright's trace viewer on first use.
FROM node:22-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /evidence /usr/local/bin/
RUN install -d -o node -g node /data
USER node
WORKDIR /data
ENV EVIDENCE_HOME=/data
EXPOSE 7380
ENTRYPOINT ["evidence"]
CMD ["serve", "--auth", "--listen", ":7380"]
