package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/wire"
)

// clientEnv is what the programs in testdata/clients need.
func clientEnv(t *testing.T, s *server, key string) []string {
	t.Helper()
	return []string{
		"URL=" + s.admin.URL() + "/v1/jobs", "KEY=" + key, "CLIENTS=" + inCheckout(t, "e2e/testdata/clients"), "LC_ALL=C.UTF-8",
		"POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off",
	}
}

func TestRealClientsUploadsArriveWithTheirBytesAndName(t *testing.T) {
	t.Parallel()
	const name, content = "Bär 請求 (1).nii.gz", "\x1f\x8b\x00\r\n--\r\n\xff"
	powerShell := filepath.Join(must(os.UserCacheDir())(t), "ringback", "powershell", "bin", "pwsh")
	s := serve(t, "--", "sh", "-c", `basename "$0"; cat "$0"`, "{input}")
	key := must(s.admin.CreateKey(deadline(t), wire.NewKey{Account: account}))(t).Key
	dir := t.TempDir()
	put(t, dir, name, content)
	for client, c := range map[string]struct{ program, script string }{
		"curl":              {"curl", `curl -sS $URL -H "Authorization: Bearer $KEY" -F "file=@$FILE"`},
		"curl in base64":    {"curl", `curl -sS $URL -H "Authorization: Bearer $KEY" -F "file=@$FILE;encoder=base64"`},
		"curl in chunks":    {"curl", `curl -sS $URL -H "Authorization: Bearer $KEY" -H "Transfer-Encoding: chunked" -F "file=@$FILE"`},
		"requests":          {"/usr/bin/python3", `/usr/bin/python3 $CLIENTS/upload.py requests "$FILE"`},
		"httpx":             {"/usr/bin/python3", `/usr/bin/python3 $CLIENTS/upload.py httpx "$FILE"`},
		"aiohttp in base64": {"/usr/bin/python3", `/usr/bin/python3 $CLIENTS/upload.py aiohttp "$FILE"`},
		"PHP":               {"php", `php $CLIENTS/upload.php "$PWD/$FILE"`},
		"fetch":             {"node", `node $CLIENTS/upload.mjs "$FILE"`},
		"Java":              {"java", `java -cp "$(printf '/usr/share/java/%s.jar:' httpclient httpcore httpmime commons-logging commons-codec)" $CLIENTS/Upload.java "$FILE"`},
		"PowerShell":        {powerShell, powerShell + ` -NoProfile $CLIENTS/upload.ps1 cmdlet "$FILE"`},
		".NET":              {powerShell, powerShell + ` -NoProfile $CLIENTS/upload.ps1 HttpClient "$FILE"`},
	} {
		t.Run(client, func(t *testing.T) {
			need(t, c.program, "the program that scripts/test installs")
			answer := shell(t, dir, c.script, append(clientEnv(t, s, key), "FILE="+name)...)
			var job wire.Job
			if err := json.Unmarshal([]byte(answer), &job); err != nil || job.FileName != name {
				t.Fatalf("the answer is %s (%v)", answer, err)
			}
			s.wantOutput(s.finish(job, wire.JobSucceeded), "input.nii.gz\n"+content)
		})
	}
}

func TestCurlSavesADownloadUnderAName(t *testing.T) {
	t.Parallel()
	s := serve(t, "--", "cp", "{input}", "{output}.txt")
	job := must(s.admin.SubmitFile(deadline(t), wire.NewJob{Account: account, FileName: "Bär.tar.gz"}, strings.NewReader("a")))(t)
	s.finish(job, wire.JobSucceeded)
	saved := shell(t, t.TempDir(), `curl -sSOJ $URL/`+job.ID+`/output -H "Authorization: Bearer $KEY"; ls`, clientEnv(t, s, adminKey)...)
	if saved != "Bar.txt\n" {
		t.Errorf("curl saved %q", saved)
	}
}

func TestAClientThatSendsAllBeforeItReadsGetsTheRefusal(t *testing.T) {
	t.Parallel()
	s := serve(t)
	for key, want := range map[string]string{"wrong": "401 {", adminKey: "--max-data-size"} {
		wantAll(t, shell(t, t.TempDir(), `/usr/bin/python3 $CLIENTS/refused.py`, clientEnv(t, s, key)...), want)
	}
}
