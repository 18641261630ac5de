//go:build linux && (amd64 || arm64)

package confine

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestSecretsAreClosedBesideScriptsThatAreOpen(t *testing.T) {
	onEachKernel(t, func(t *testing.T, version abi) {
		t.Chdir(t.TempDir())
		put(t, "data/admin.key", "data/files/a", "config.toml", "script.sh", "models/large", "tls/key.pem", "tls/cert.pem")
		check(t, os.Symlink("data", "alias"))
		check(t, os.Link("config.toml", "second-name"))
		b := newBox(t, version, Policy{Secrets: []string{"./data/", "config.toml", "tls/key.pem", "later"}})
		put(t, "later/key", "new-script.sh")

		b.can("cat script.sh new-script.sh models/large tls/cert.pem", "ls . models", `echo a > $OWN/a; mkdir $OWN/b; mv $OWN/a $OWN/b; rm -r $OWN/b`)
		b.cannot(
			"cat data/admin.key", "cat data/files/a", "cat config.toml", "cat tls/key.pem", "cat later/key",
			"cat alias/admin.key", "cat second-name", "cat models/../config.toml", "cat /proc/self/cwd/config.toml",
			"ln -s $PWD/config.toml $OWN/a; cat $OWN/a", "ln config.toml $OWN/a", "mv data $OWN",
			"echo a >> data/admin.key", "echo a > data/new", "rm data/admin.key", "mkdir data/a", "rm config.toml",
			"echo a >> script.sh", "echo a > new", "mknod $OWN/null c 1 3",
		)
	})
}

func TestASecretStaysClosedWhenItIsReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	put(t, "key.pem", "archive/1.pem", "archive/other", "live/other", "real/data/admin.key")
	check(t, os.Symlink("../archive/1.pem", "live/key.pem"))
	check(t, os.Symlink("real", "linked"))
	b := newBox(t, ownKernel(t), Policy{Secrets: []string{"key.pem", "live/key.pem", "linked/data"}})
	b.cannot("cat live/key.pem", "cat archive/1.pem", "cat real/data/admin.key")

	renew := func() {
		put(t, "renewed.pem")
		check(t, os.Rename("renewed.pem", "key.pem"))
	}
	renew()
	put(t, "archive/2.pem")
	check(t, os.Remove("live/key.pem"))
	check(t, os.Symlink("../archive/2.pem", "live/key.pem"))
	b.cannot("cat key.pem", "cat live/key.pem", "cat archive/2.pem", "cat archive/1.pem")
	b.can("cat archive/other live/other")

	running := exec.Command("/bin/sh", "-c", "read line; cat key.pem")
	gate, err := running.StdinPipe()
	check(t, err)
	release, err := b.Start(Run{Folder: t.TempDir()}, running.Start)
	check(t, err)
	defer release()
	renew()
	check(t, gate.Close())
	if running.Wait() == nil {
		t.Error("a running command read the key that was renewed meanwhile")
	}
}

func TestSecretsInEtcAreClosed(t *testing.T) {
	onEachKernel(t, func(t *testing.T, version abi) {
		b := newBox(t, version, Policy{Secrets: []string{"/etc/group"}})
		b.can("cat /etc/passwd")
		b.cannot("cat /etc/group", ": < /etc/shadow")
	})
}

func TestOthersTemporaryFoldersAndAHomesHiddenFilesAreClosed(t *testing.T) {
	home := t.TempDir()
	t.Chdir(home)
	t.Setenv("HOME", home)
	t.Setenv("TMPDIR", home)
	put(t, "work-1/input", ".ssh/id", ".cache/model", "script.sh")
	b := newBox(t, ownKernel(t), Policy{TempPrefixes: []string{"work-"}, Read: []string{".cache"}})
	put(t, "work-2/input")
	b.can("cat script.sh .cache/model")
	b.cannot("cat work-1/input", "cat work-2/input", "cat .ssh/id")
}

func TestWhatTheCommandNamesIsReadable(t *testing.T) {
	t.Chdir(t.TempDir())
	dir := t.TempDir()
	put(t, dir+"/v1/run", dir+"/v1/helper", dir+"/v2/run", dir+"/models/a", dir+"/tools/filter", dir+"/words/en",
		dir+"/venv/bin/python", dir+"/venv/lib/module", dir+"/real/bin/python", dir+"/real/lib/module", dir+"/unnamed/a")
	check(t, os.WriteFile(dir+"/v1/run", []byte("#!"+dir+"/real/bin/python -u\n"), 0o700))
	check(t, os.Symlink("v1", dir+"/current"))
	b := newBox(t, ownKernel(t), Policy{
		Program: dir + "/current/run",
		Args:    []string{"--model=" + dir + "/models", "cat | '" + dir + "/tools/filter' -", "/", "/tmp"},
		Env:     []string{"PATH=/usr/bin:" + dir + "/venv/bin", "WORDS=" + dir + "/words"},
	})
	b.can("cd " + dir + "; cat current/run current/helper models/a tools/filter words/en venv/lib/module real/lib/module")
	b.cannot("cat "+dir+"/unnamed/a", "cat "+dir+"/v2/run")

	check(t, os.Remove(dir+"/current"))
	check(t, os.Symlink("v2", dir+"/current"))
	b.can("cat " + dir + "/current/run")
}

func TestALinkInAWritableFolderOpensNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	elsewhere := t.TempDir()
	put(t, "cache/model", elsewhere+"/private")
	policy := Policy{Args: []string{"cache/model"}, Read: []string{"cache/model"}, Write: []string{"cache"}}
	b := newBox(t, ownKernel(t), policy)
	b.can("ln -sf " + elsewhere + "/private cache/model")
	b.cannot("cat cache/model")
	newBox(t, ownKernel(t), policy).cannot("cat cache/model")
}

func TestAPolicyThatOpensASecretIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	put(t, "data/script.sh")
	check(t, os.Symlink("data", "alias"))
	for want, p := range map[string]Policy{
		"cannot be given data/script.sh": {Program: "data/script.sh"},
		"cannot be given alias":          {Program: "/bin/sh", Read: []string{"alias"}},
		"cannot write to ., which holds": {Program: "/bin/sh", Write: []string{"."}},
		"missing: no such file":          {Program: "/bin/sh", Write: []string{"missing"}},
	} {
		p.Secrets = []string{"data"}
		_, err := New(p)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSharedMemoryIsClosedIfItHoldsASecret(t *testing.T) {
	data, err := os.MkdirTemp(sharedMemory, "confine-test-") //nolint:usetesting // It has to be in this folder.
	check(t, err)
	defer os.RemoveAll(data)
	put(t, filepath.Join(data, "key"))
	b := newBox(t, ownKernel(t), Policy{Secrets: []string{data}})
	b.cannot("cat "+data+"/key", "rm "+data+"/key")
	if !strings.Contains(strings.Join(b.Gaps(), "\n"), sharedMemory) {
		t.Errorf("the gaps are %q", b.Gaps())
	}
}

func TestAnOldKernelsGapsAreNamed(t *testing.T) {
	for version, want := range map[abi][]string{1: {"rename", "signal", "Docker"}, 2: {"signal", "Docker"}, 6: {"Docker"}, 9: nil} {
		gaps := version.gaps()
		if len(gaps) != len(want) {
			t.Fatalf("version %d has the gaps %q", version, gaps)
		}
		for i, word := range want {
			if !strings.Contains(gaps[i], word) {
				t.Errorf("version %d: %q does not mention %s", version, gaps[i], word)
			}
		}
	}
}
