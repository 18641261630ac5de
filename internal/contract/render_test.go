package contract

import (
	"slices"
	"testing"
)

func TestBodySyntax(t *testing.T) {
	const data = `{ "n" : 1.10, "s":"a\u0026\"b", "none":null, "t":"2027-01-02T10:00:00.5+07:00", "l":[0, {"k":"deep"}], "\u0065sc":true, "empty":"" }`
	for body, want := range map[string]string{
		`{z=1, a=0x10, f=1_0.5, no=false, s="", o={}, l=[]}`:                     `{"z":1,"a":16,"f":10.5,"no":false,"s":"","o":{},"l":[]}`,
		`["{data.n}", "{data.s}", "{data.l}", "{data.esc}", "{data.empty}"]`:     `[1.10,"a\u0026\"b",[0, {"k":"deep"}],true,""]`,
		`["{data.l.1.k}", "{data.l.0}", "{data.l.2}", "{data.n.x}", "{data.0}"]`: `["deep",0]`,
		`{a="{data.gone}", b=1, c="{data.none}", d="x{data.gone}", e=2}`:         `{"b":1,"e":2}`,
		`"{data.n} {data.s} {data.l.1} {{é}}"`:                                   `"1.10 a&\"b {\"k\":\"deep\"} {é}"`,
		`["{data.t|unix}", "{ data.t | rfc3339_ms }", "{data.s | unix}"]`:        `[1798858800,"2027-01-02T03:00:00.500Z"]`,
		`["{event.time | unix_ms}", "@{event.time | unix}"]`:                     `[1798859045070,"@1798859045"]`,
		`["{event.account}/{event.subject}", "{delivery.id | hex}"]`:             `["acme/j1","0190ffff00007000800000000000000d"]`,
		`["{data.esc | some}", "{data.n | some}", "{data.n | all}"]`:             `["yes","1.10","other"]`,
		`["{data.esc | all}", "{data.gone | all}"]`:                              `["yes"]`,
		`"{data.gone}"`: `null`,
	} {
		c := compileTOML(t, "body = "+body+"\nmaps.some = {true='yes'}\nmaps.all = {'*'='other', true='yes'}")
		m := message("a", data)
		if got := c.AppendBody([]byte("kept"), m); string(got) != "kept"+want {
			t.Errorf("%s:\n got %s\nwant kept%s", body, got, want)
		}
		if string(m.Data) != data {
			t.Fatalf("rendering changed the data to %s", m.Data)
		}
	}
}

func TestTablesKeepTheirOrder(t *testing.T) {
	c := compileTOML(t, "[body]\nz=1\n[[body.items]]\nn=1\n[[body.items]]\nn=2\n[body.items.sub]\ny=1\n[body.a]\nb.c=1")
	const want = `{"z":1,"items":[{"n":1},{"n":2,"sub":{"y":1}}],"a":{"b":{"c":1}}}`
	if got := c.AppendBody(nil, &Message{}); string(got) != want {
		t.Errorf("got %s", got)
	}
	if got := c.AppendField(nil, "none", &Message{}); string(got) != "null" {
		t.Errorf("a field that the body lacks: %s", got)
	}
}

func TestValuesCannotBreakOutOfTheirPlace(t *testing.T) {
	c := compileTOML(t, "body.s='{event.subject}'\n[headers]\nGone='{data.gone}'\nSubject='{event.subject}'\nName='{data.name}'")
	m := message("a", `{"name":"é\r\nX: 1"}`)
	m.Subject = "\",\"x\":\"\x00\xff"
	expect(t, c, m, nil, `{"s":"\",\"x\":\"\u0000�"}`, `Subject: ","x":"%00%FF`, "Name: %C3%A9%0D%0AX: 1")
}

func TestTheMostSpecificEventRuleWins(t *testing.T) {
	c := compileTOML(t, `body=1
		[events]
		"*" = false
		"invoice.*" = true
		"invoice.draft.*" = false
		"invoice.draft.sent" = "sent"`)
	var sent []string
	for _, eventType := range []string{"user.new", "invoice.paid", "invoices", "invoice.draft.saved", "invoice.draft.sent"} {
		if c.Sends(eventType) {
			sent = append(sent, c.EventName(eventType))
		}
	}
	if !slices.Equal(sent, []string{"invoice.paid", "sent"}) {
		t.Errorf("sent %q", sent)
	}
}

func TestSetsHeader(t *testing.T) {
	if c := must(builtin.Get("svix")); !c.SetsHeader("Webhook-Signature") || !c.SetsHeader("SVIX-ID") || c.SetsHeader("Authorization") {
		t.Error("wrong answer")
	}
}
