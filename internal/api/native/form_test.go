package native_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

const fileHeader = "Content-Disposition: form-data; name=file; filename=a.txt\r\n"

func postPart(c servertest.Caller, headers, content string) servertest.Answer {
	return c.Do("POST /v1/jobs", "--b\r\n"+headers+"\r\n"+content+"\r\n--b--\r\n", "Content-Type", "multipart/form-data; boundary=b")
}

func TestAPartIsDecodedAsItsHeadersSay(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	acme := s.Account("acme", `{}`)
	for _, c := range []struct{ headers, content, name string }{
		{fileHeader + "Content-Transfer-Encoding: BASE64\r\n", "YT1i\r\nIQ==", "a.txt"},
		{fileHeader + "Content-Transfer-Encoding: quoted-printable\r\n", "a=3Db!", "a.txt"},
		{fileHeader + "Content-Transfer-Encoding: binary\r\n", "a=b!", "a.txt"},
		{"Content-Disposition: form-data; name=file; filename=\"=?utf-8?B?QsOkci5wZGY=?=\"\r\n", "a=b!", "Bär.pdf"},
		{"Content-Disposition: form-data; name=\"file\"; filename=\"5%22 disk 100%.pdf\"\r\n", "a=b!", `5" disk 100%.pdf`},
		{"Content-Disposition: form-data; name=\"file\"; filename=\"C:\\Users\\me\\a.pdf\"\r\n", "a=b!", "a.pdf"},
	} {
		postPart(acme, c.headers, c.content).Want(http.StatusAccepted)
		j, lease := s.Claim()
		if got := lease.Do("GET /v1/lease/input", "").Body; string(got) != "a=b!" || j.FileName != c.name {
			t.Errorf("%q gave %s holding %q", c.headers, j.FileName, got)
		}
	}
}

func TestAnInvalidFormIsRefusedByTheHeaderAtFault(t *testing.T) {
	t.Parallel()
	acme := servertest.Start(t).Account("acme", `{}`)
	for headers, want := range map[string]string{
		fileHeader + "Content-Transfer-Encoding: base64\r\n":               "Content-Transfer-Encoding",
		fileHeader + "Content-Transfer-Encoding: x-uuencode\r\n":           "Content-Transfer-Encoding",
		"Content-Disposition: form-data; name=file; filename=my a.txt\r\n": "Content-Disposition",
		"Content-Disposition: attachment; filename=a.txt\r\n":              "Content-Disposition",
		"Content-Type: text/plain\r\n":                                     "Content-Disposition",
	} {
		postPart(acme, headers, "%PDF-1").WantProblem(http.StatusBadRequest, want)
	}
	postPart(acme, fileHeader+"Content-Encoding: gzip\r\n", "a").WantProblem(http.StatusUnsupportedMediaType, "Content-Encoding")

	body := "--===1===\r\n" + fileHeader + "\r\na\r\n--===1===--\r\n"
	acme.Do("POST /v1/jobs", body, "Content-Type", "multipart/form-data; boundary====1===").WantProblem(http.StatusBadRequest, "Content-Type", "double quotes")
	acme.Do("POST /v1/jobs", body, "Content-Type", `multipart/form-data; boundary="===1==="`).Want(http.StatusAccepted)
}

func TestAnEmptyBodyIsCalledEmpty(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	for _, route := range []string{"/v1/events", "/v1/events/batch", "/v1/endpoints", "/v1/deliveries/replay"} {
		s.Do("POST "+route, "").WantProblem(http.StatusUnprocessableEntity, "is empty")
		s.Do("POST "+route, "\r\n").WantProblem(http.StatusUnprocessableEntity, "is empty")
	}
}

func TestLogsAndMessagesAreCutBetweenCharacters(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.Account("acme", `{}`).Submit(`{}`)
	claimed, lease := s.Claim()
	euros := strings.Repeat("€", 10_000)
	lease.Do("POST /v1/lease/fail", `{"message":"`+euros+`","logs":"`+euros+`"}`).Want(http.StatusOK)
	j := s.Job(claimed.ID)
	if j.Logs != euros[:16383] || j.Error.Message != euros[:4095] {
		t.Errorf("the logs begin %.9q, and the message has %d bytes", j.Logs, len(j.Error.Message))
	}
}

func TestANewTextSecretMustVerifyAsItIsShown(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	acme := s.Account("acme", `{"contract":"extract","secret":"a good secret"}`)
	url := `"url":"https://127.0.0.1/h",`
	endpoint := servertest.Decode[wire.Endpoint](acme.Do("POST /v1/endpoints", `{`+url+`"secret":"a good secret"}`))
	for secret, want := range map[string]string{`a good secret\n`: "line end", `\ufeffa good secret`: "invisible", "x": "8 characters"} {
		field := `"secret":"` + secret + `"}`
		s.Do("PUT /v1/accounts/acme", `{`+field).WantProblem(http.StatusUnprocessableEntity, "secret", want)
		acme.Do("POST /v1/accounts/me/secret/rotate", `{`+field).WantProblem(http.StatusUnprocessableEntity, "secret", want)
		acme.Do("POST /v1/endpoints", `{`+url+field).WantProblem(http.StatusUnprocessableEntity, "secret", want)
		acme.Do("PATCH /v1/endpoints/"+endpoint.ID, `{`+field).WantProblem(http.StatusUnprocessableEntity, "secret", want)
		acme.Do("POST /v1/endpoints/"+endpoint.ID+"/secret/rotate", `{`+field).WantProblem(http.StatusUnprocessableEntity, "secret", want)
	}
	s.Account("other", `{"contract":"accessful"}`).Submit(`{"webhook_url":"https://127.0.0.1/h","webhook_secret":"x"}`)
}
