package main

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
)

// relay is the yardstick: the least that a webhook sender on net/http can do.
// It signs each request's body and posts it on, with no key, no JSON and no storage.
func relay(to string) error {
	const senders = 64
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: senders, DisableCompression: true}}
	forward := func(body []byte) error {
		req, err := http.NewRequest(http.MethodPost, to, bytes.NewReader(body))
		if err != nil {
			return err
		}
		signature := hmac.New(sha256.New, signingKey)
		signature.Write(body)
		req.Header["Signature"] = []string{hex.EncodeToString(signature.Sum(nil))}
		resp, err := client.Do(req)
		if err != nil {
			return err
		}
		return resp.Body.Close()
	}
	accepted := make(chan []byte, 1024)
	for range senders {
		go func() {
			for body := range accepted {
				if err := forward(body); err != nil {
					fmt.Fprintln(os.Stderr, "relay:", err)
				}
			}
		}()
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "listening at http://"+l.Addr().String())
	return http.Serve(l, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := make([]byte, r.ContentLength)
		if _, err := io.ReadFull(r.Body, body); err == nil {
			accepted <- body
			w.WriteHeader(http.StatusAccepted)
		}
	}))
}

func (b *bench) startRelay() *server {
	s := &server{relay: true}
	s.launch(exec.Command(must(os.Executable()), "-relay", b.receiver.url+"/0"))
	return s
}
