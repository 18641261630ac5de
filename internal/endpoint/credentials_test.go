package endpoint_test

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

	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// hides fails the test if a secret shows in an answer about acme's endpoints or deliveries.
func hides(f *hooktest.Fixture, secret string) {
	f.T.Helper()
	paths := []string{"/v1/endpoints", "/v1/deliveries"}
	for _, d := range f.Deliveries("") {
		paths = append(paths, "/v1/deliveries/"+d.ID, "/v1/endpoints/"+d.Endpoint)
	}
	for _, path := range paths {
		if body := f.Acme.Do("GET "+path, "").Want(http.StatusOK).Body; strings.Contains(string(body), secret) {
			f.T.Errorf("%s shows the secret: %s", path, body)
		}
	}
}

func TestHeadersAreSentButNeverShown(t *testing.T) {
	f := hooktest.Start(t)
	e := f.Endpoint("/", `"headers":{"X-Token":"hunter2"}`)
	hooktest.Equal(t, "header", sample(f).Header.Get("X-Token"), "hunter2")
	hides(f, "hunter2")
	f.Change(e, `"headers":`+hooktest.Object(hooktest.Field("X-Token", wire.Masked), `"X-Team":"blue"`))
	w := sample(f)
	hooktest.Equal(t, "headers", w.Header.Get("X-Token")+" "+w.Header.Get("X-Team"), "hunter2 blue")
}

func TestCredentialsInTheURLBecomeBasicAuthentication(t *testing.T) {
	f := hooktest.Start(t)
	e := hooktest.AddEndpoint(f.Acme, strings.Replace(f.Receiver.URL, "//", "//u:p%40ss@", 1)+"/h")
	f.Change(e, hooktest.Field("url", e.URL)) // as it was shown
	hooktest.Equal(t, "authorization", sample(f).Header.Get("Authorization"), "Basic "+base64.StdEncoding.EncodeToString([]byte("u:p@ss")))
	hides(f, "p%40ss")
	hides(f, "p@ss")
}

func TestAnOAuth2TokenIsReusedUntilItIsRefused(t *testing.T) {
	issuer := servertest.NewReceiver(t)
	f := hooktest.Start(t, servertest.FakeClock)
	issuer.Answer(func(w http.ResponseWriter, _ servertest.Webhook) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"token%d","token_type":"bearer","expires_in":3600}`, len(issuer.All()))
	})
	e := f.Endpoint("/", `"oauth2":`+hooktest.Object(hooktest.Field("token_url", issuer.URL), `"client_id":"c","client_secret":"hunter2","scopes":["hooks"],"audience":"api"`))
	token := func() string { return sample(f).Header.Get("Authorization") }
	hooktest.Equal(t, "first", token(), "Bearer token1")
	hooktest.Equal(t, "grant", string(issuer.All()[0].Body), "audience=api&grant_type=client_credentials&scope=hooks")
	hooktest.Equal(t, "client", issuer.All()[0].Header.Get("Authorization"), "Basic "+base64.StdEncoding.EncodeToString([]byte("c:hunter2")))
	f.Receiver.Status(http.StatusUnauthorized)
	hooktest.Equal(t, "second", token(), "Bearer token1")
	hooktest.Equal(t, "after a 401", token(), "Bearer token2")

	issuer.Answer(func(w http.ResponseWriter, _ servertest.Webhook) {
		http.Error(w, "hunter2 is wrong", http.StatusBadRequest)
	})
	hooktest.Contains(t, "error", f.Attempted(f.Publish("a", `{}`), 1).LastError, "the token URL answered 400")
	hides(f, "hunter2")
	moved := hooktest.Object(hooktest.Field("token_url", issuer.URL+"/other"), `"client_id":"c"`, hooktest.Field("client_secret", wire.Masked))
	f.Acme.Do("PATCH /v1/endpoints/"+e.ID, hooktest.Object(`"oauth2":`+moved)).WantProblem(422, "oauth2.client_secret")
}

func TestATokenServersRefusalShowsItsRealCause(t *testing.T) {
	issuer := servertest.NewReceiver(t)
	f := hooktest.Start(t, servertest.FakeClock)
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
	e := f.Endpoint("/")
	for _, credentialsIn := range []string{"/header", "/body"} {
		attempt := func(scope string) wire.DeliveryDetail {
			f.Change(e, `"oauth2":`+hooktest.Object(hooktest.Field("token_url", issuer.URL+credentialsIn), `"client_id":"c","client_secret":"s","scopes":["`+scope+`"]`))
			return f.Attempted(f.Publish("a", `{}`), 1)
		}
		hooktest.Contains(t, "the error", attempt("wrong").LastError, "invalid_scope")
		hooktest.Equal(t, "the status with the right scope", attempt("right").Status, wire.DeliverySucceeded)
	}
}

func TestATokenURLGetsTheContractsTimeToAnswer(t *testing.T) {
	issuer := servertest.NewReceiver(t)
	f := hooktest.Start(t, servertest.FakeClock, hooktest.WithContract(t, "hasty", "extends = 'standard'\ntimeouts.answer = '200ms'"))
	issuer.Answer(func(http.ResponseWriter, servertest.Webhook) { <-t.Context().Done() })
	f.Endpoint("/", `"contract":"hasty"`, `"oauth2":`+hooktest.Object(hooktest.Field("token_url", issuer.URL), `"client_id":"c","client_secret":"s"`))
	hooktest.Contains(t, "error", f.Attempted(f.Publish("a", `{}`), 1).LastError, "did not answer in time")
}

func pemOf(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func TestAClientCertificateIsShownToAReceiverThatAsks(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	hooktest.Equal(t, "certificate", err, nil)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	hooktest.Equal(t, "key", err, nil)

	strict := servertest.NewUnstartedReceiver(t)
	strict.TLS = &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	strict.TLS.ClientCAs.AppendCertsFromPEM([]byte(pemOf("CERTIFICATE", der)))
	strict.Config.ErrorLog = log.New(io.Discard, "", 0)
	strict.StartTLS()
	f := hooktest.Start(t, servertest.FakeClock)
	e := hooktest.AddEndpoint(f.Acme, strict.URL)
	try := func() wire.DeliveryDetail { return f.Attempted(f.Publish("a", `{}`), 1) }
	hooktest.Contains(t, "an untrusted receiver", try().LastError, "self-signed")

	f.Config.CAFile = filepath.Join(t.TempDir(), "ca.pem")
	hooktest.WriteFile(t, f.Config.CAFile, pemOf("CERTIFICATE", strict.Certificate().Raw))
	f.Restart()
	hooktest.Equal(t, "without a certificate", try().Status, "retrying")
	f.Change(e, `"client_certificate":`+hooktest.Object(hooktest.Field("certificate", pemOf("CERTIFICATE", der)), hooktest.Field("key", pemOf("PRIVATE KEY", key))))
	hooktest.Equal(t, "with it", try().Status, "succeeded")
	hides(f, "PRIVATE KEY")
	f.Change(e, `"client_certificate":null`)
	hooktest.Equal(t, "once it is removed", try().Status, "retrying")
}

func TestAnOAuthTokenOfAnySizeIsNotTaken(t *testing.T) {
	f := hooktest.Start(t)
	tokens := servertest.NewReceiver(t)
	tokens.Answer(func(w http.ResponseWriter, _ servertest.Webhook) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"%s"}`, strings.Repeat("a", 20_000))
	})
	f.Endpoint("/", `"oauth2":`+hooktest.Object(hooktest.Field("token_url", tokens.URL), `"client_id":"c","client_secret":"s"`))
	hooktest.Contains(t, "the error", f.Attempted(f.Publish("a", `{}`), 1).LastError, "the token is longer than")
}

func TestAClientKeyThatWouldMakeEachHandshakeCostlyIsRefused(t *testing.T) {
	f := hooktest.Start(t)
	key := string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: make([]byte, 9000)}))
	certificate := `"client_certificate":` + hooktest.Object(hooktest.Field("certificate", "x"), hooktest.Field("key", key))
	f.Acme.Do("POST /v1/endpoints", hooktest.Object(hooktest.Field("url", f.Receiver.URL), certificate)).WantProblem(http.StatusUnprocessableEntity, "too large")
}
