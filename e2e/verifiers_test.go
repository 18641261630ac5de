//go:build unix

package e2e

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/contract/verifier"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/webhook"
	"github.com/ringback-dev/ringback/wire"
)

// A trial is a request, and whether a verifier should take it.
type trial struct {
	contract     *contract.Contract
	what, secret string
	header       http.Header
	body         []byte
	genuine      bool
}

// The verifiers are cut from the customers' page, and run unchanged on what a server really sent.
func TestGeneratedVerifiersOnRealDeliveries(t *testing.T) {
	t.Parallel()
	dir, contracts := t.TempDir(), t.TempDir()
	must(0, cmp.Or(
		os.CopyFS(contracts, os.DirFS("../examples/contracts")), os.CopyFS(contracts, os.DirFS("testdata/contracts")),
		os.CopyFS(dir, os.DirFS("testdata/drivers")),
	))(t)
	at := func(offset time.Duration) *servertest.Server {
		return servertest.Start(t, func(s *servertest.Server) {
			s.Config.Contracts, s.Clock = contracts, clockwork.NewFakeClockAt(time.Now().Add(offset))
		})
	}
	now, past, future := at(0), at(-6*time.Minute), at(time.Hour)

	var trials []trial
	var lines strings.Builder
	for i, c := range must(contract.Load(contracts))(t).All() {
		folder, page := fmt.Sprint("c", i), shell(t, contracts, "ringback contract docs --contracts . "+c.Name)
		for language, name := range map[string]string{"js": "verify.mjs", "python": "verify.py", "java": "Webhook.java", "go": "verify.go"} {
			put(t, dir, folder+"/"+name, codeBlocks(page, language)[0])
		}
		put(t, dir, folder+".go", fmt.Sprintf("package main\n\nimport hooks \"trial/%s\"\n\nfunc init() { verifiers[%[1]q] = hooks.Verify }\n", folder))
		for _, tr := range trialsOf(t, c, now, past, future) {
			trials = append(trials, tr)
			fmt.Fprintf(&lines, "%s,%x,%x", folder, tr.secret, tr.body)
			for name := range tr.header {
				fmt.Fprintf(&lines, ",%x,%x", name, tr.header.Get(name))
			}
			lines.WriteString("\n")
		}
	}
	put(t, dir, "trials.txt", lines.String())
	put(t, dir, "go.mod", "module trial\n\ngo 1.22\n")

	judge := func(t *testing.T, tr trial, verdict string) {
		if verdict != fmt.Sprint(tr.genuine) {
			t.Errorf("%s, %s: the verifier says %s\n%q", tr.contract.Name, tr.what, verdict, tr.header)
		}
	}
	for _, runtime := range []struct{ program, debianPackage, command string }{
		{"node", "nodejs", "node driver.mjs"},
		{"python3", "python3-cryptography", "python3 -W error::SyntaxWarning driver.py"},
		{"javac", "default-jdk-headless", "java -XX:TieredStopAtLevel=1 Driver.java"},
		{"go", "golang", `test -z "$(gofmt -l c*/)"; go run -trimpath -buildvcs=false .`},
	} {
		t.Run(runtime.program, func(t *testing.T) {
			need(t, runtime.program, runtime.debianPackage)
			verdicts := strings.Fields(shell(t, dir, runtime.command, "CGO_ENABLED=0"))
			if len(verdicts) != len(trials) {
				t.Fatalf("%d verdicts on %d trials", len(verdicts), len(trials))
			}
			for i, tr := range trials {
				judge(t, tr, verdicts[i])
			}
		})
	}
	t.Run("verify and listen", func(t *testing.T) {
		for _, tr := range trials {
			claim, err := verifier.Read(tr.header, tr.contract)
			judge(t, tr, fmt.Sprint(err == nil && claim.Check(tr.secret, tr.body) == nil && claim.CheckTime(time.Now(), webhook.DefaultTolerance) == nil))
		}
	})
	t.Run("package webhook", func(t *testing.T) {
		headers := map[string]string{"accessful": "X-Accessful-Signature", "accessful-2026-06-05": "X-Accessful-Signature", "extract": "extract-signature"}
		for _, tr := range trials {
			v, err := webhook.NewStandard(tr.secret)
			if name := headers[tr.contract.Name]; name != "" {
				v, err = webhook.NewTimestamped(name, tr.secret)
			} else if tr.contract.Name != "standard" && tr.contract.Name != "svix" {
				continue
			}
			judge(t, tr, fmt.Sprint(err == nil && v.Verify(tr.header, tr.body) == nil))
		}
	})
}

func trialsOf(t *testing.T, c *contract.Contract, now, past, future *servertest.Server) []trial {
	secret, proof := webhook.NewSecret(), must(c.Proof())(t)
	// deliver returns the last webhook of a job. Further secrets are rotated to before it.
	deliver := func(s *servertest.Server, what string, secrets ...string) trial {
		id, receiver := fmt.Sprint(c.Name, "-", strings.ReplaceAll(what, " ", "-")), servertest.NewReceiver(t)
		customer := s.Account(id, fmt.Sprintf(`{"contract":%q,"secret":%q}`, c.Name, secrets[0]))
		for _, next := range secrets[1:] {
			must(customer.Client().RotateAccountSecret(t.Context(), id, wire.Rotation{Secret: next}))(t)
		}
		job := wire.NewJob{FileName: "отчёт <1>.pdf", WebhookURL: receiver.URL, WebhookEvents: []string{"job.succeeded"}}
		if c.Secret == contract.SecretOfCaller {
			job.WebhookSecret = secrets[0]
		}
		must(customer.Client().SubmitFile(t.Context(), job, strings.NewReader("in")))(t)
		s.Work("out", `{"result":{"pages":1.0}}`)
		got := receiver.Wait(1)[0]
		return trial{c, what, secrets[0], got.Header, got.Body, true}
	}

	good := []trial{deliver(now, "as sent", secret)}
	if c.SignsWithPrevious {
		next := webhook.NewSecret()
		old := deliver(now, "during a rotation", secret, next)
		renewed := old
		renewed.secret = next
		good = append(good, old, renewed)
	}
	if proof.Ed25519 {
		signed := deliver(now, "ed25519", webhook.NewSigningKey())
		signed.secret = webhook.PublicKey(must(webhook.ParseSigningKey(signed.secret))(t))
		good = append(good, signed)
	}
	stale, early := deliver(past, "an old timestamp", secret), deliver(future, "a future timestamp", secret)
	stale.genuine, early.genuine = proof.TimeFormat == "", proof.TimeFormat == ""
	trials := []trial{stale, early}
	for _, tr := range good {
		trials = append(append(trials, tr), forgeries(tr, proof)...)
	}
	return trials
}

func forgeries(genuine trial, proof *contract.Proof) (all []trial) {
	forge := func(what string, change func(*trial)) {
		tr := trial{genuine.contract, genuine.what + ", then " + what, genuine.secret, genuine.header.Clone(), bytes.Clone(genuine.body), false}
		for _, name := range []string{"Svix-Id", "Svix-Timestamp", "Svix-Signature"} {
			tr.header.Del(name) // or they would stand in for the ones that are spoilt
		}
		change(&tr)
		all = append(all, tr)
	}
	forge("a changed byte", func(tr *trial) { tr.body[len(tr.body)/2] ^= 1 })
	forge("another secret", func(tr *trial) { tr.secret = webhook.NewSecret() })
	forge("no secret", func(tr *trial) { tr.secret = "" })
	if genuine.contract.Name == "standard" {
		forge("signed with no key", func(tr *trial) {
			mac := hmac.New(sha256.New, nil)
			fmt.Fprintf(mac, "%s.%s.%s", tr.header.Get("Webhook-Id"), tr.header.Get("Webhook-Timestamp"), tr.body)
			tr.header.Set("Webhook-Signature", "v1,"+proof.Encode(mac.Sum(nil)))
			tr.secret = webhook.SecretPrefix
		})
	}
	for _, h := range proof.Headers {
		value := genuine.header.Get(h.Name)
		forge("no "+h.Name, func(tr *trial) { tr.header.Del(h.Name) })
		start := value[:min(len(value)/2, 30)]
		for _, malformed := range []string{"", "garbage", "v1,", "v1a,AAAA", "v1a,*", "t=,v1=", "t=NaN,v1=zz", "t=1e9,v1=é", "١٢٣", strings.Repeat("9", 40), start, start + "é"} {
			forge(fmt.Sprintf("%s: %s", h.Name, malformed), func(tr *trial) { tr.header.Set(h.Name, malformed) })
		}
	}
	return all
}
