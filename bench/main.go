// Command bench measures the real binary, with its default settings, against
// what this machine can do at best, and prints the ratios from one run.
//
//	go run ./bench              # everything
//	go run ./bench single batch # some parts
//	go run ./bench soak         # 20 minutes of steady load, which runs only when named
//
// All traffic stays on loopback. It reads memory from /proc, and so needs Linux.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

var (
	scale    = flag.Float64("scale", 1, "multiplies every count and duration; the targets are for 1")
	rounds   = flag.Int("rounds", 3, "times that a load and its yardstick take turns; the median round is shown")
	profiles = flag.String("profile", "", "folder for a CPU profile of the server under each load")
	workDir  = flag.String("dir", "", "folder on the disk to measure; the temporary one by default")
	binary   = flag.String("binary", "", "the ringback to measure; built from this checkout by default")
	shared   = flag.Bool("postgres", false, "run every part on PostgreSQL")
	only     = flag.String("neighbour", "", "run only this one of the bad neighbours, such as streams")
	relayTo  = flag.String("relay", "", "be the relay, which posts to this URL")
)

type part struct {
	name string
	run  func(*bench)
}

// onRequest is the part that is too long to run unless it is named.
const onRequest = "soak"

var parts = []part{
	{"single", (*bench).single},
	{"batch", (*bench).batches},
	{"latency", (*bench).latency},
	{"slow", (*bench).slowReceiver},
	{"https", (*bench).https},
	{"endpoints", (*bench).manyEndpoints},
	{"fanout", (*bench).fanOut},
	{"large", (*bench).largeEvents},
	{"backlog", (*bench).backlog},
	{"history", (*bench).history},
	{"dashboard", (*bench).dashboard},
	{"postgres", (*bench).postgres},
	{"sizing", (*bench).databaseWork},
	{"jobs", (*bench).jsonJobs},
	{"cat", (*bench).smallFiles},
	{"queue", (*bench).longQueue},
	{"zip", (*bench).zipOfOutputs},
	{"file", (*bench).largeFile},
	{"cli", (*bench).commandLine},
	{"python", (*bench).python},
	{"typescript", (*bench).typeScript},
	{"flood", (*bench).flood},
	{"neighbour", (*bench).neighbour},
	{"growth", (*bench).growth},
	{onRequest, (*bench).soak},
}

// bench is one run.
type bench struct {
	dir      string
	receiver *receiver
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *relayTo != "" {
		log.Fatal(relay(*relayTo))
	}
	var names []string
	for _, p := range parts {
		names = append(names, p.name)
	}
	for _, name := range flag.Args() {
		if !slices.Contains(names, name) {
			log.Fatalf("no part %q; the parts are %s", name, strings.Join(names, ", "))
		}
	}
	if err := attempt(func() { run(flag.Args()) }); err != nil {
		log.Fatal(err)
	}
}

// attempt returns the failure that ends f, if one does.
func attempt(f func()) (err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case failure:
			err = p
		default:
			panic(p)
		}
	}()
	f()
	return nil
}

func run(chosen []string) {
	b := &bench{dir: must(os.MkdirTemp(*workDir, "ringback-bench-"))}
	defer os.RemoveAll(b.dir)
	if *binary == "" {
		*binary = filepath.Join(b.dir, "ringback")
		command(exec.Command("go", "build", "-o", *binary, "github.com/ringback-dev/ringback/cmd/ringback"))
	}
	b.receiver = newReceiver()
	b.describeMachine()
	for _, p := range parts {
		if len(chosen) == 0 && p.name != onRequest || slices.Contains(chosen, p.name) {
			p.run(b)
		}
	}
}

// failure ends the run, after the deferred calls have stopped the servers.
type failure struct{ error }

func failf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func command(cmd *exec.Cmd) {
	cmd.Stderr = os.Stderr
	check(cmd.Run())
}

func printedBy(cmd *exec.Cmd) string {
	cmd.Stderr = os.Stderr
	return strings.TrimSpace(string(must(cmd.Output())))
}

func inCheckout(path string) string {
	return filepath.Join(printedBy(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/ringback-dev/ringback")), path)
}

func scaled(n int) int { return max(int(float64(n)**scale), 1) }
