package spec

import (
	"os/exec"
	"strings"
	"testing"

	"evidence/internal/testkit"
)

func TestOnlyPlainSelectorsBecomeCalls(t *testing.T) {
	for selector, want := range map[string]string{
		`internal:role=link[name="Ann's"i] >> nth=1`: `page.getByRole('link', { name: 'Ann\'s' }).nth(1)`,
		`internal:testid=[data-qa="buy"s]`:           `page.locator('internal:testid=[data-qa="buy"s]')`,
		`internal:text=/a/+answer()+/b/`:             `page.locator('internal:text=/a/+answer()+/b/')`,
		`a >> nth=answer()`:                          `page.locator('a >> nth=answer()')`,
		"text=${EVIDENCE_SECRET_CODE}":               `page.locator('text=' + secret('EVIDENCE_SECRET_CODE'))`,
	} {
		if got := locator(selector); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// TestRulesMeanTheSameInJavaScript runs translated checks in Node, on what the look helper would have read.
func TestRulesMeanTheSameInJavaScript(t *testing.T) {
	checks := map[string]bool{
		`ascending(items.map(i, number(i.text)))`:  true,
		`ascending(items.map(i, i.attrs["name"]))`: false,
		`unique(items)`: false,
		`sum(items.map(i, number(i.text))) == number(one("#total").text)`:                       true,
		`items.all(page, page.text.contains("€")) && !url.matches("(?i)SORT")`:                  false,
		`size(items) == response("*/api/*").total && param("sort") in ["price"]`:                true,
		`cel.bind(n, size(items), n / 3 == 1 && items.filter(i, has(i.attrs.sale)).size() < n)`: true,
		`items.exists_one(i, number(i) > 1000.0) ? previous.items != items : false`:             true,
	}
	script := `const item = (text, name) => ({ tag: 'b', text, attrs: { name } });
		const items = [item('0,10 €', 'b'), item('0,20 €', 'a'), item('0,20 €', 'c'), item('1.299 €', 'd')], lang = 'de', previous = { items: [] };
		const now = { url: 'http://shop.test/?sort=price', matches: { '#total': [item('1 299,50 €')] } };
		const log = [{ url: 'http://shop.test/api/list', json: { total: 4 } }];` + "\n"
	for check, want := range checks {
		code, err := new(translator).translate(check)
		testkit.Must(t, err)
		script += "if ((" + code + ") !== " + jsonOf(want) + ") console.log(" + quote(check) + ");\n"
	}
	node := exec.Command("node", "-")
	node.Stdin = strings.NewReader(script + helpersOf(script))
	if out, err := node.CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("%v; these differ:\n%s", err, out)
	}
	if _, err := new(translator).translate(`select(url).size() > 0`); err == nil {
		t.Error("a computed selector was accepted")
	}
}
