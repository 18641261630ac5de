package egress

import (
	"bufio"
	"bytes"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func FuzzAURLMakesOneRequestAndShowsNoSecret(f *testing.F) {
	for _, seed := range []string{
		"https://a.test", " https://u:p%40ss@a.test:8443/h?sig=abc&tok#frag\n", "https://token@[2001:db8::1]/a b/é?x=<1>", "HTTP://Bücher.test./%2F;x?",
		"https://u:p@ss@a.test/@x?y=@z", "https://a.test/x HTTP/1.1", "https://a.test/%0d%0aX:1", "https://0x7f.1/", "https:a.test", "//a.test",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		u, err := Parse(raw, false)
		if err != nil {
			return
		}
		head := bufio.NewReader(bytes.NewReader(new(Client).appendHead(nil, &Request{URL: u})))
		req, err := http.ReadRequest(head)
		if err != nil || head.Buffered() > 0 || req.Host != u.authority || req.URL.Path != u.path && u.path != "" {
			t.Fatalf("%q is sent as %+v, %v", raw, req, err)
		}
		if again, err := Parse(u.Origin(), false); err != nil || again.target != u.target {
			t.Errorf("%q has the origin %q, which is %+v, %v", raw, u.Origin(), again, err)
		}
		shown, err := url.Parse(u.Redacted())
		if err != nil {
			t.Fatalf("%q is shown as %q: %v", raw, u.Redacted(), err)
		}
		if password, _ := shown.User.Password(); password != "" && password != mask || shown.Fragment != "" {
			t.Errorf("%q is shown as %q", raw, u.Redacted())
		}
		for pair := range strings.SplitSeq(shown.RawQuery, "&") {
			if pair != "" && pair[strings.Index(pair, "=")+1:] != mask {
				t.Errorf("%q is shown as %q", raw, u.Redacted())
			}
		}
	})
}
