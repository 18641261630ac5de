package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestDefaults(t *testing.T) {
	s := Default()
	if s.Listen != "127.0.0.1:8470" || s.Lease != 30*time.Second || s.Workers < 1 || s.Limits.MaxFileSize != 200<<20 {
		t.Errorf("Default() = %+v", s)
	}
	s.Queues = map[string]Queue{"ocr": {Workers: 7}}
	if q := s.Queue("ocr"); q.Workers != 7 || q.Timeout != time.Hour || q.Runs != 3 {
		t.Errorf("Queue(ocr) = %+v", q)
	}
}

func TestValidateNamesTheMistake(t *testing.T) {
	for want, change := range map[string]func(*Server){
		"--listen":         func(s *Server) { s.Listen = "8470" },
		"--tls-key":        func(s *Server) { s.TLSCert = "cert.pem" },
		"--admin-key":      func(s *Server) { s.AdminKey = "short" },
		"--encryption-key": func(s *Server) { s.EncryptionKey = strings.Repeat("k", 31) + "\n" },
		"--public-url":     func(s *Server) { s.PublicURL = "api.example.com" },
		"--proxy":          func(s *Server) { s.Proxy = "socks5://u:hunter2@proxy.example.com" },
		"--blobs":          func(s *Server) { s.Blobs = "/var/files" },
		"--data":           func(s *Server) { s.Data = "" },
		"--allow-network":  func(s *Server) { s.AllowNetwork = []string{"10.0.0.0/33"} },
		"--lease":          func(s *Server) { s.Lease = 0 },
		"--extract-queue":  func(s *Server) { s.ExtractQueue = "" },
		"queue a/b":        func(s *Server) { s.Queues = map[string]Queue{"a/b": {}} },
		"queue a: env":     func(s *Server) { s.Queues = map[string]Queue{"a": {Env: []string{"A,B=hunter2"}}} },
		"queue a: errors":  func(s *Server) { s.Queues = map[string]Queue{"a": {Errors: map[int]string{0: "fine"}}} },
	} {
		s := Default()
		change(&s)
		if err := s.Check(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want an error about %s that holds no secret", err, want)
		}
	}
}

func TestEveryLimitMustBePositive(t *testing.T) {
	for field := range reflect.TypeFor[Limits]().Fields() {
		s := Default()
		reflect.ValueOf(&s.Limits).Elem().FieldByIndex(field.Index).SetInt(0)
		if s.Check() == nil {
			t.Errorf("%s may be 0", field.Name)
		}
	}
}

func TestValidateTrimsWhatWasPasted(t *testing.T) {
	s, key := Default(), strings.Repeat("k", 24)
	s.AdminKey, s.PublicURL, s.AllowNetwork = " "+key+"\r\n", "https://api.example.com/ ", []string{" 10.1.2.3/8", "::1"}
	if err := s.Check(); err != nil || s.AdminKey != key || s.PublicURL != "https://api.example.com" {
		t.Errorf("got %q, %q, %v", s.AdminKey, s.PublicURL, err)
	}
	if n, _ := s.Networks(); len(n) != 2 || n[0].String() != "10.0.0.0/8" || n[1].String() != "::1/128" {
		t.Errorf("Networks() = %v", n)
	}
}

func read(t *testing.T, text string) (File, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "ringback.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadFile(path)
}

func TestFileReadsAlikeHoweverItWasSaved(t *testing.T) {
	const clean = `job_runs = 2
allow-network = ["10.0.0.0/8"]

[queues.ocr]
command = ["ocr", "{input}"]
workers = 2
timeout = "90s"
runs = 1
env = ["TOKEN"]
read = ["models"]
write = ["cache"]
network = false

[queues.ocr.errors]
2 = "No text."
`
	want := File{
		Settings: map[string]Setting{
			"job-runs":      {Key: "job_runs", Values: []string{"2"}},
			"allow-network": {Key: "allow-network", Values: []string{"10.0.0.0/8"}, List: true},
		},
		Queues: map[string]Queue{"ocr": {
			Command: []string{"ocr", "{input}"}, Workers: 2, Timeout: 90 * time.Second, Runs: 1,
			Env: []string{"TOKEN"}, Errors: map[int]string{2: "No text."},
			Read: []string{"models"}, Write: []string{"cache"}, NoNetwork: true,
		}},
	}
	for name, text := range map[string]string{
		"clean":           clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"byte-order mark": "\uFEFF" + clean,
		"UTF-16":          "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
	} {
		if got, err := read(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	for _, text := range []string{"# caf\xe9\n" + clean, strings.Join(strings.Split(clean, ""), "\x00")} {
		if _, err := read(t, text); err == nil || !strings.Contains(err.Error(), "line 1 is not UTF-8") {
			t.Errorf("%.20q gives %v", text, err)
		}
	}
}

func TestFileMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"workers = 1\nlisten = 127.0.0.1:80":   "ringback.toml, line 2",
		"job-runs = 1\njob_runs = 2":           "job-runs and job_runs",
		"[server]\nlisten = ':80'":             "unknown table [server]",
		"queues = 1":                           "[queues.NAME]",
		"[queues]\nworkers = 1":                "queues.workers",
		"[queues.a]\ncomand = ['x']":           "queues.a.comand: unknown key",
		"[queues.a]\ncommand = 'cat {input}'":  `queues.a.command: write it as in command = ["`,
		"[queues.a]\ntimeout = 60":             "queues.a.timeout",
		"[queues.a]\ntimeout = 'soon'":         "queues.a.timeout",
		"[queues.a]\nerrors = { bad = 'No.' }": `queues.a.errors: "bad"`,
	} {
		if _, err := read(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
