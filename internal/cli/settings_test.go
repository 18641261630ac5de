package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestSettingsThatGoTogetherMayComeFromDifferentSources(t *testing.T) {
	t.Setenv("RINGBACK_ENCRYPTION_KEY", strings.Repeat("e", 32))
	t.Setenv("RINGBACK_TLS_KEY", "key.pem")
	file := configFile(t, `nats-stream = "events"`)
	c, given := parse(t, "serve", "--database", "postgres://db/a", "--tls-cert", "cert.pem", "--nats-url", "nats://127.0.0.1", "--config", file)
	if _, err := c.Serve.settings(given); err != nil {
		t.Error(err)
	}
}

func TestVariablesAsEnvFilesLeaveThemAreCleanedOrRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, value := range map[string]string{
		"RETENTION": "30d\r", "WORKERS": " 3\n", "ALLOW_HTTP": "True\r\n", "LISTEN": ":8471\u00a0", "ALLOW_NETWORK": "10.0.0.0/8, 10.1.0.0/16,",
		"PORTAL_NAME": "\r", "ENCRYPTION_KEY": `"` + strings.Repeat("e", 32) + `"` + "\n",
	} {
		t.Setenv("RINGBACK_"+name, value)
	}
	c, given := parse(t, "serve", "--config", configFile(t, "lease = '1d12h'\nqueues.ocr.timeout = '2d'"))
	cfg, err := c.Serve.settings(given)
	const day = 24 * time.Hour
	if err != nil || cfg.Retention != 30*day || cfg.Lease != day*3/2 || cfg.Queues["ocr"].Timeout != 2*day {
		t.Errorf("the durations are %v, %v and %v (%v)", cfg.Retention, cfg.Lease, cfg.Queues["ocr"].Timeout, err)
	}
	if cfg.Workers != 3 || !cfg.AllowHTTP || cfg.Listen != ":8471" || cfg.Portal.Name != "Ringback" || len(cfg.EncryptionKey) != 34 {
		t.Errorf("the settings are %+v", cfg)
	}

	for _, c := range []struct{ name, value, want string }{
		{"RINGBACK_ADMIN_KEY", `"` + strings.Repeat("a", 32) + `"`, "quotes"},
		{"RINGBACK_DATABASE", `'postgres://db/a'`, "quotes"},
		{"RINGBACK_DATA", "data\r", "line end"},
		{"RINGBACK_RETENTION", "30d # a month", "not a duration"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv(c.name, c.value)
			if code, _, stderr := run(t, "serve"); code != exitUsage || !strings.Contains(stderr, c.name+": ") || !strings.Contains(stderr, c.want) {
				t.Errorf("exit code %d and %q", code, stderr)
			}
		})
	}
}

func TestAStrayCharacterInTOMLIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"\n# é\nlisten\u00a0= ':80'": "no-break space (U+00A0)",
		"listen =\u00a0':80'":        "no-break space (U+00A0)",
		"listen = “:80”":             "the character “ (U+201C)",
		"\u200blisten = ':80'":       "invisible character (U+200B)",
	} {
		file := configFile(t, text)
		for _, args := range [][]string{{"serve", "--config", file}, {"contract", "check", file}} {
			if _, _, stderr := run(t, args...); !strings.Contains(stderr, want) {
				t.Errorf("%s of %q says %q", args[0], text, stderr)
			}
		}
	}
}

func TestAContractsExtensionMayBeInCapitals(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"A.TOML": "extends = 'B'", "B.Toml": "extends = 'standard'\nretry.delays = ['1d']"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, path := range []string{filepath.Join(dir, "A.TOML"), dir} {
		if code, stdout, stderr := run(t, "contract", "check", path); code != 0 || !strings.Contains(stdout, "B, standard") {
			t.Errorf("%s: exit code %d, %q and %q", path, code, stdout, stderr)
		}
	}
}
