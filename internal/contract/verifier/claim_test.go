package verifier_test

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/contract/guide"
	"github.com/ringback-dev/ringback/internal/contract/verifier"
)

func FuzzAChangedHeaderNeverVouchesForAnotherBodyOrSecret(f *testing.F) {
	set, err := contract.Load("../../../examples/contracts")
	if err != nil {
		f.Fatal(err)
	}
	contracts := set.All()
	samples := make([]guide.Sample, len(contracts))
	for i, c := range contracts {
		if samples[i], err = guide.NewSample(c, "", nil); err != nil {
			f.Fatal(err)
		}
		for n, h := range samples[i].Headers {
			f.Add(uint8(i), uint8(n), h.Value, samples[i].Body)
			f.Add(uint8(i), uint8(n), h.Value[:len(h.Value)/2], []byte(`{"a":`))
			f.Add(uint8(i), uint8(n), h.Value[:strings.IndexByte(h.Value, ',')+1], []byte(`{}`))
		}
	}
	f.Fuzz(func(t *testing.T, which, changed uint8, value string, body []byte) {
		c, sample := contracts[int(which)%len(contracts)], samples[int(which)%len(contracts)]
		header, intact := http.Header{}, bytes.Equal(body, sample.Body)
		for _, h := range sample.Headers {
			header.Set(h.Name, h.Value)
		}
		h := sample.Headers[int(changed)%len(sample.Headers)]
		header.Set(h.Name, value)
		claim, err := verifier.Read(header, c)
		if err == nil {
			if claim.SignedBy(strings.Replace(guide.SampleSecret, "c2F", "c2G", 1), body) {
				t.Errorf("%s: %q passes under another secret", c.Name, header)
			}
			err = claim.Check(guide.SampleSecret, body)
		}
		// The samples share a secret, so one's signature and body may pass under a contract that signs alike.
		signed := slices.ContainsFunc(samples, func(s guide.Sample) bool { return bytes.Equal(body, s.Body) })
		if err == nil && !signed || err != nil && intact && value == h.Value {
			t.Errorf("%s: %q with %q gives %v", c.Name, header, body, err)
		}
	})
}
