package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/ringback-dev/ringback/internal/contract/verifier"
)

// signatureFlags say what a webhook is checked against.
type signatureFlags struct {
	Secret   string `setting:"" placeholder:"SECRET" help:"The signing secret, or a whpk_ public key."`
	Contract string `placeholder:"NAME" help:"A contract's name or file; by default the one that fits."`
	contractsFlag
}

type verifyCmd struct {
	File    string   `arg:"" default:"-" help:"The request with its headers; with --header or --headers, its body alone. Standard input by default."`
	Header  []string `short:"H" sep:"none" placeholder:"'NAME: VALUE'" help:"One of the request's headers. Repeatable."`
	Headers string   `placeholder:"FILE" help:"A file of its headers, one to a line."`
	signatureFlags
	Tolerance time.Duration `default:"5m" help:"How old the timestamp may be; 0 takes any, for a saved request."`
	configFlag
}

func (c *verifyCmd) Run(con console) error {
	if c.Secret == "" {
		return errors.New("give the signing secret with --secret or RINGBACK_SECRET")
	}
	contracts, err := c.find(c.Contract)
	if err != nil {
		return err
	}
	request, err := c.request(con)
	if err != nil {
		return err
	}
	claim, err := verifier.Read(request.Header, contracts...)
	if err != nil {
		return err
	}
	// An editor ends a file with a line break, and may respell those within it.
	var saved string
	body := request.Body
	for _, sent := range [][]byte{bytes.TrimRight(body, "\r\n"), bytes.ReplaceAll(bytes.TrimRight(body, "\r\n"), []byte("\r\n"), []byte("\n"))} {
		if !claim.SignedBy(c.Secret, body) && claim.SignedBy(c.Secret, sent) {
			body = sent
			saved = ", apart from line ends that the file has and the signed body had not"
		}
	}
	if err := claim.Check(c.Secret, body); err != nil {
		return err
	}
	if err := claim.CheckTime(time.Now(), c.Tolerance); err != nil {
		return fmt.Errorf("%w; for a saved request, add --tolerance 0", err)
	}
	_, err = fmt.Fprintf(con.out, "verified under the contract %s%s\n", claim.Contract.Name, saved)
	return err
}

func (c *verifyCmd) request(con console) (request verifier.Request, err error) {
	text, err := con.readText(c.File)
	if err != nil || len(c.Header) == 0 && c.Headers == "" {
		return verifier.ParseRequest(text), err
	}
	var listed []byte
	if c.Headers != "" {
		listed, err = con.readText(c.Headers)
	}
	request = verifier.Request{Header: verifier.ParseRequest(listed).Header, Body: text}
	given, misspelt := parseHeaders(c.Header)
	for name, value := range given {
		request.Header.Set(name, value)
	}
	return request, cmp.Or(err, misspelt)
}
