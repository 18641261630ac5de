package delivery_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// hides fails the test if a secret shows in an answer about acme's endpoints or deliveries.
func (f *fixture) hides(secret string) {
	f.t.Helper()
	paths := []string{"/v1/endpoints", "/v1/deliveries"}
	for _, d := range f.deliveries("") {
		paths = append(paths, "/v1/deliveries/"+d.ID, "/v1/endpoints/"+d.Endpoint)
	}
	for _, path := range paths {
		if body := f.acme.Do("GET "+path, "").Want(http.StatusOK).Body; strings.Contains(string(body), secret) {
			f.t.Errorf("%s shows the secret: %s", path, body)
		}
	}
}

func TestHeadersAreSentButNeverShown(t *testing.T) {
	f := start(t)
	e := f.endpoint("/", `"headers":{"X-Token":"hunter2"}`)
	equal(t, "header", f.sample().Header.Get("X-Token"), "hunter2")
	f.hides("hunter2")
	f.change(e, `"headers":`+object(field("X-Token", wire.Masked), `"X-Team":"blue"`))
	w := f.sample()
	equal(t, "headers", w.Header.Get("X-Token")+" "+w.Header.Get("X-Team"), "hunter2 blue")
}

func TestCredentialsInTheURLBecomeBasicAuthentication(t *testing.T) {
	f := start(t)
	e := addEndpoint(f.acme, strings.Replace(f.receiver.URL, "//", "//u:p%40ss@", 1)+"/h")
	f.change(e, field("url", e.URL)) // as it was shown
	equal(t, "authorization", f.sample().Header.Get("Authorization"), "Basic "+base64.StdEncoding.EncodeToString([]byte("u:p@ss")))
	f.hides("p%40ss")
	f.hides("p@ss")
}

func TestAnOAuth2TokenIsReusedUntilItIsRefused(t *testing.T) {
	issuer := servertest.NewReceiver(t)
	f := start(t, servertest.FakeClock)
	issuer.Answer(func(w http.ResponseWriter, _ servertest.Webhook) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"token%d","token_type":"bearer","expires_in":3600}`, len(issuer.All()))
	})
	e := f.endpoint("/", `"oauth2":`+object(field("token_url", issuer.URL), `"client_id":"c","client_secret":"hunter2","scopes":["hooks"],"audience":"api"`))
	token := func() string { return f.sample().Header.Get("Authorization") }
	equal(t, "first", token(), "Bearer token1")
	equal(t, "grant", string(issuer.All()[0].Body), "audience=api&grant_type=client_credentials&scope=hooks")
	equal(t, "client", issuer.All()[0].Header.Get("Authorization"), "Basic "+base64.StdEncoding.EncodeToString([]byte("c:hunter2")))
	f.receiver.Status(http.StatusUnauthorized)
	equal(t, "second", token(), "Bearer token1")
	equal(t, "after a 401", token(), "Bearer token2")

	issuer.Answer(func(w http.ResponseWriter, _ servertest.Webhook) {
		http.Error(w, "hunter2 is wrong", http.StatusBadRequest)
	})
	contains(t, "error", f.attempted(f.publish("a", `{}`), 1).LastError, "the token URL answered 400")
	f.hides("hunter2")
	moved := object(field("token_url", issuer.URL+"/other"), `"client_id":"c"`, field("client_secret", wire.Masked))
	f.acme.Do("PATCH /v1/endpoints/"+e.ID, object(`"oauth2":`+moved)).WantProblem(422, "oauth2.client_secret")
}

func TestATokenServersRefusalShowsItsRealCause(t *testing.T) {
	issuer := servertest.NewReceiver(t)
	f := start(t, servertest.FakeClock)
	issuer.Answer(func(w http.ResponseWriter, hook servertest.Webhook) {
		w.Header().Set("Content-Type", "application/json")
		inHeader := hook.Header.Get("Authorization") != ""
		switch {
		case inHeader != (hook.Path == "/header"):
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprint(w, `{"error":"invalid_client"}`)
		case strings.Contains(string(hook.Body), "scope=wrong"):
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"error":"invalid_scope"}`)
		default:
			fmt.Fprint(w, `{"access_token":"token"}`)
		}
	})
	e := f.endpoint("/")
	for _, credentialsIn := range []string{"/header", "/body"} {
		attempt := func(scope string) wire.DeliveryDetail {
			f.change(e, `"oauth2":`+object(field("token_url", issuer.URL+credentialsIn), `"client_id":"c","client_secret":"s","scopes":["`+scope+`"]`))
			return f.attempted(f.publish("a", `{}`), 1)
		}
		contains(t, "the error", attempt("wrong").LastError, "invalid_scope")
		equal(t, "the status with the right scope", attempt("right").Status, wire.DeliverySucceeded)
	}
}

func TestATokenURLGetsTheContractsTimeToAnswer(t *testing.T) {
	issuer := servertest.NewReceiver(t)
	f := start(t, servertest.FakeClock, withContract(t, "hasty", "extends = 'standard'\ntimeouts.answer = '200ms'"))
	issuer.Answer(func(http.ResponseWriter, servertest.Webhook) { <-t.Context().Done() })
	f.endpoint("/", `"contract":"hasty"`, `"oauth2":`+object(field("token_url", issuer.URL), `"client_id":"c","client_secret":"s"`))
	contains(t, "error", f.attempted(f.publish("a", `{}`), 1).LastError, "did not answer in time")
}

func pemOf(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func TestAClientCertificateIsShownToAReceiverThatAsks(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	equal(t, "certificate", err, nil)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	equal(t, "key", err, nil)

	strict := servertest.NewUnstartedReceiver(t)
	strict.TLS = &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	strict.TLS.ClientCAs.AppendCertsFromPEM([]byte(pemOf("CERTIFICATE", der)))
	strict.Config.ErrorLog = log.New(io.Discard, "", 0)
	strict.StartTLS()
	f := start(t, servertest.FakeClock)
	e := addEndpoint(f.acme, strict.URL)
	try := func() wire.DeliveryDetail { return f.attempted(f.publish("a", `{}`), 1) }
	contains(t, "an untrusted receiver", try().LastError, "self-signed")

	f.Config.CAFile = filepath.Join(t.TempDir(), "ca.pem")
	writeFile(t, f.Config.CAFile, pemOf("CERTIFICATE", strict.Certificate().Raw))
	f.Restart()
	equal(t, "without a certificate", try().Status, "retrying")
	f.change(e, `"client_certificate":`+object(field("certificate", pemOf("CERTIFICATE", der)), field("key", pemOf("PRIVATE KEY", key))))
	equal(t, "with it", try().Status, "succeeded")
	f.hides("PRIVATE KEY")
	f.change(e, `"client_certificate":null`)
	equal(t, "once it is removed", try().Status, "retrying")
}
