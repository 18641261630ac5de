// Command go-receiver verifies Standard Webhooks and handles each event once, across restarts too.
//
//	WEBHOOK_SECRET=whsec_… go run ./examples/go-receiver
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/ringback-dev/ringback/webhook"
)

type event struct {
	ID   string          `json:"id"`
	Type string          `json:"type"`
	Data json.RawMessage `json:"data"`
}

func handle(e event) error {
	_, err := fmt.Println("handled", e.Type, e.ID)
	return err
}

// inbox remembers the ids that were handled. In a real service it is a unique
// key in the database, written in one transaction with the event's effect.
type inbox struct {
	mu      sync.Mutex
	file    *os.File
	handled map[string]bool
}

func openInbox(path string) (*inbox, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	ids, err := io.ReadAll(file)
	in := &inbox{file: file, handled: map[string]bool{}}
	for id := range strings.FieldsSeq(string(ids)) {
		in.handled[id] = true
	}
	return in, err
}

// once records an id after its handling, so that an event whose handling failed is handled at its retry.
func (in *inbox) once(e event) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.handled[e.ID] {
		fmt.Println("duplicate", e.ID)
		return nil
	}
	err := handle(e)
	if err != nil {
		return err
	}
	in.handled[e.ID] = true
	_, err = fmt.Fprintln(in.file, e.ID)
	return err
}

func (in *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var e event
	err := json.NewDecoder(r.Body).Decode(&e)
	if err == nil {
		err = in.once(e)
	}
	if err != nil {
		log.Print(err)
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func main() {
	verifier, err := webhook.NewStandard(os.Getenv("WEBHOOK_SECRET"))
	if err != nil {
		log.Fatal("WEBHOOK_SECRET: ", err)
	}
	in, err := openInbox(cmp.Or(os.Getenv("HANDLED_FILE"), "handled.txt"))
	if err != nil {
		log.Fatal(err)
	}
	l, err := net.Listen("tcp", "127.0.0.1:"+cmp.Or(os.Getenv("PORT"), "3000"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("listening on http://%s\n", l.Addr())
	server := &http.Server{Handler: verifier.Handler(in), ReadTimeout: time.Minute}
	log.Fatal(server.Serve(l))
}
