package server_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// canaries are secrets, by what each is the secret of.
type canaries map[string]string

func (c canaries) plant(name string) string {
	c[name] = rand.Text() + rand.Text()
	return c[name]
}

// secret plants both forms of a whsec_ secret.
func (c canaries) secret(name string) string {
	c[name+", encoded"] = base64.RawStdEncoding.EncodeToString([]byte(c.plant(name)))
	return "whsec_" + c[name+", encoded"]
}

// url gives an address a password and a signed query.
func (c canaries) url(name, address string) string {
	password := c.plant(name + "'s password")
	c[name+"'s Basic credentials"] = base64.RawStdEncoding.EncodeToString([]byte("u:" + password))
	return strings.Replace(address, "//", "//u:"+password+"@", 1) + "?sig=" + c.plant(name+"'s query")
}

// keep takes the end of what the server has made, since a prefix is no secret and a key's last four characters are its hint.
func (c canaries) keep(name, secret string) string {
	c[name] = secret[len(secret)-24 : len(secret)-4]
	return secret
}

func TestNoSecretShowsInLogsMetricsTracesErrorsOrTheDatabase(t *testing.T) {
	t.Parallel()
	c, seen := canaries{}, map[string]string{}
	receiver, collector := servertest.NewReceiver(t), servertest.NewReceiver(t)
	accessToken, moved := c.plant("an OAuth 2 token"), c.url("a redirect", receiver.URL+"/500")
	receiver.Answer(func(w http.ResponseWriter, hook servertest.Webhook) {
		switch path, _, _ := strings.Cut(hook.Path, "?"); path {
		case "/echo":
			if len(hook.Body) > 0 { // a download's answer is the job's own file
				fmt.Fprint(w, hook.Path, hook.Header)
			}
		case "/token":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"access_token":%q}`, accessToken)
		case "/302":
			w.Header().Set("Location", moved)
			w.WriteHeader(http.StatusFound)
		case "/410":
			w.WriteHeader(http.StatusGone)
		case "/500":
			w.WriteHeader(http.StatusInternalServerError)
		case "/cut":
			panic(http.ErrAbortHandler)
		}
	})
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer log.Close()
	s := servertest.Start(t, func(s *servertest.Server) {
		s.Log = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		s.Config.FetchTimeout = 3 * time.Second // which has room for one more try of a fetch
		s.Config.OTLPEndpoint, s.Config.AdminKey, s.Config.EncryptionKey = collector.URL, c.plant("the admin key"), c.plant("the encryption key")
	})
	// Each request has an idempotency key, so that its answer is stored too.
	post := func(as servertest.Caller, path, format string, args ...any) servertest.Answer {
		return as.Do("POST "+path, fmt.Sprintf(format, args...), "Idempotency-Key", rand.Text())
	}

	s.Account("acme", fmt.Sprintf(`{"secret":%q}`, c.secret("an account's secret")))
	acme := s.As(c.keep("an account key", servertest.Decode[wire.Key](post(s.Caller, "/v1/keys", `{"account":"acme"}`)).Key))
	worker := s.As(c.keep("a worker key", servertest.Decode[wire.Key](post(s.Caller, "/v1/keys", `{"role":"worker"}`)).Key))
	c.keep("a rotated secret", servertest.Decode[wire.Secret](post(acme, "/v1/accounts/me/secret/rotate", `{}`)).Secret)
	certificate, key := clientCertificate(t)
	c["a certificate's key"] = strings.Split(key, "\n")[1][24:]
	paths := []string{"/ok", "/302", "/410", "/500", "/cut", "/echo"}
	for _, path := range paths {
		at := receiver.URL + path
		e := servertest.Decode[wire.Endpoint](post(acme, "/v1/endpoints", `{"url":%q,"secret":%q,"headers":{"X-Key":%q},"client_certificate":{"certificate":%q,"key":%q}}`,
			c.url("the endpoint "+path, at), c.secret("the secret of "+path), c.plant("a header of "+path), certificate, key))
		c.keep("the signing key of "+path, servertest.Decode[wire.Secret](post(acme, "/v1/endpoints/"+e.ID+"/secret/rotate", `{"algorithm":"ed25519"}`)).Secret)
	}
	for _, path := range []string{"/token", "/302", "/500", "/cut", "/echo"} {
		post(acme, "/v1/endpoints", `{"url":%q,"oauth2":{"token_url":%q,"client_id":"c","client_secret":%q}}`,
			receiver.URL+"/echo", receiver.URL+path+"?sig="+c.plant("the query of the token URL "+path), c.plant("the client secret for "+path)).Want(http.StatusCreated)
	}
	for _, path := range paths {
		at := receiver.URL + path
		post(s.Caller, "/v1/events", `{"account":"acme","type":"a","data":"in the clear","webhook_url":%q,"webhook_secret":%q}`,
			c.url("an event's callback "+path, at), c.secret("an event's secret for "+path)).Want(http.StatusAccepted)
		post(acme, "/v1/jobs", `{"file_url":%q,"webhook_url":%q,"webhook_secret":%q}`,
			c.url("the file "+path, at), c.url("a job's callback "+path, at), c.secret("a job's secret for "+path)).Want(http.StatusAccepted)
		post(acme, "/api/v1/upload-service/pdf/upload-by-url-list", `{"files":[{"url":%q}],"callbackUrl":%q,"hmacSignature":%q}`,
			c.url("a case's file "+path, at), c.url("a case's callback "+path, at), c.plant("a case's secret for "+path)).Want(http.StatusAccepted)
	}
	_, lease := worker.Claim()
	c.keep("a lease", lease.Key)
	lease.Do("POST /v1/lease/succeed", `{}`).Want(http.StatusOK)
	_, held := worker.Claim()
	c.keep("a live lease", held.Key)
	link := c.keep("a portal link", servertest.Decode[wire.PortalLink](post(acme, "/v1/accounts/me/portal-links", `{}`)).URL)
	entry, err := url.Parse(link)
	must(t, err)
	s.As("").Do("GET "+entry.RequestURI(), "")
	s.As("").Do("POST /dashboard/sign-in", "key="+acme.Key, "Content-Type", "application/x-www-form-urlencoded")

	for _, refused := range []servertest.Answer{
		lease.Do("POST /v1/lease/progress", `{}`),
		lease.Do("GET /v1/jobs", ""),
		worker.Do("POST /v1/lease/fail", `{}`),
		s.As(c.plant("a wrong key")).Do("GET /v1/jobs", ""),
		s.As("").Do("GET /v1/jobs?key="+acme.Key, ""),
		s.Do("GET /nowhere?key="+acme.Key, ""),
		post(acme, "/v1/endpoints", `{"url":%q}`, c.url("a URL of another scheme", "ftp://a.test/")),
		post(acme, "/v1/endpoints", `{"url":%q}`, c.url("a malformed URL", "https://a.test:port/%")),
		post(acme, "/v1/endpoints", `{"url":%q,"secret":"!%s"}`, receiver.URL, c.plant("a malformed secret")),
		post(acme, "/v1/endpoints", `{"url":%q,"headers":{"X-Key":"%s\n."}}`, receiver.URL, c.plant("a malformed header")),
		post(acme, "/v1/endpoints", `{"url":%q,"client_certificate":{"certificate":%q,"key":%[2]q}}`, receiver.URL, key),
		post(acme, "/v1/endpoints", `{"secret":[%q]}`, c.plant("a secret of another type")),
		post(acme, "/v1/endpoints", `{"secret":%s}`, c.plant("a secret without quotes")),
		post(acme, "/v1/jobs", `{"file_url":%q}`, c.url("a file of another scheme", "ftp://a.test/")),
	} {
		if seen["the refusals"] += string(refused.Body); refused.Status/100 != 4 {
			t.Errorf("not refused: %d %s", refused.Status, refused.Body)
		}
	}

	servertest.Eventually(t, "every first attempt and fetch", func() bool {
		return !strings.Contains(string(s.Do("GET /v1/jobs?status=pending", "").Body)+string(s.Do("GET /v1/deliveries?status=pending", "").Body), `"id"`)
	})
	// An attempt writes over a delivery's row, so one stays as it was made.
	post(acme, "/v1/endpoints", `{"url":%q,"paused":true}`, c.url("a paused endpoint", receiver.URL)).Want(http.StatusCreated)
	post(s.Caller, "/v1/events", `{"account":"acme","type":"a","data":{}}`).Want(http.StatusAccepted)
	for _, path := range []string{"/v1/events", "/v1/deliveries", "/v1/jobs", "/v1/keys"} {
		seen["the lists"] += string(s.Do("GET "+path+"?limit=1000", "").Want(http.StatusOK).Body)
	}
	seen["the metrics"], seen["the database"] = string(s.Do("GET /metrics", "").Body), dump(t, s)
	s.Stop()
	for _, export := range collector.All() {
		seen["the traces"] += string(export.Body)
	}
	logged, err := os.ReadFile(log.Name())
	must(t, err)
	seen["the log"] = string(logged)

	holds := func(text, secret string) bool {
		return strings.Contains(text, secret) || strings.Contains(text, hex.EncodeToString([]byte(secret)))
	}
	for place, sign := range map[string]string{
		"the refusals": "detail", "the lists": "fetch_failed", "the metrics": "ringback_attempts_total",
		"the database": "in the clear", "the traces": "send webhook", "the log": "level=DEBUG",
	} {
		if !holds(seen[place], sign) {
			t.Errorf("%q is not in %s, so they were not read", sign, place)
		}
		for name, secret := range c {
			if holds(seen[place], secret) {
				t.Errorf("%s is in %s", name, place)
			}
		}
	}
}

// dump returns SQLite's file and log, or every row in PostgreSQL, with bytes in hex.
func dump(t *testing.T, s *servertest.Server) (all string) {
	if s.Config.Database == "" {
		for _, name := range []string{"ringback.db", "ringback.db-wal"} {
			content, err := os.ReadFile(filepath.Join(s.Config.Data, name))
			must(t, err)
			all += string(content)
		}
		return all
	}
	conn, err := pgx.Connect(t.Context(), s.Config.Database)
	must(t, err)
	defer conn.Close(t.Context())
	must(t, conn.QueryRow(t.Context(), `SELECT string_agg(query_to_xml(format('SELECT t::text FROM ringback.%I t', tablename), true, true, '')::text, '')
		FROM pg_tables WHERE schemaname = 'ringback'`).Scan(&all))
	return all
}

func clientCertificate(t *testing.T) (certificate, key string) {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
}
