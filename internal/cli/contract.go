package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/internal/cli/terminal"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/contract/guide"
)

type contractCmd struct {
	contractsFlag
	configFlag
	List  contractList  `cmd:"" example:"ringback contract list --contracts contracts" help:"List the built-in contracts and your own."`
	Show  contractShow  `cmd:"" example:"ringback contract show accessful --type job.queued" help:"Show a contract, and a sample request."`
	Check contractCheck `cmd:"" example:"ringback contract check contracts/acme.toml" help:"Find mistakes in contracts, and show a sample request of each."`
	Docs  contractDocs  `cmd:"" example:"ringback contract docs standard" help:"Write the webhook page for your customers, in Markdown."`
}

// contractsFlag adds the operator's own contracts to the built-in ones.
type contractsFlag struct {
	Contracts string `setting:"" placeholder:"DIR" help:"Folder of your own contracts."`
}

// find takes a contract's name or the path of its file. With neither it returns all.
func (f contractsFlag) find(name string) ([]*contract.Contract, error) {
	if _, isFile := contract.NameOfFile(name); isFile {
		c, err := contract.LoadFile(name)
		return []*contract.Contract{c}, err
	}
	set, err := contract.Load(f.Contracts)
	if err != nil {
		return nil, err
	} else if name == "" {
		return set.All(), nil
	}
	c, err := set.Get(name)
	if err != nil {
		return nil, fmt.Errorf("%w; or give your own with --contracts, or as the path of a .toml file", err)
	}
	return []*contract.Contract{c}, nil
}

// summary is a contract in brief.
type summary struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Extends     string `json:"extends,omitempty"`
	Events      string `json:"events"`
	Audience    string `json:"audience"`
	Secret      string `json:"secret_owner"`
	Attempts    int    `json:"attempts"`
	Delays      string `json:"delays"`
	// Warning says why customers could not check a signature.
	Warning string `json:"warning,omitempty"`
}

func summarize(c *contract.Contract) summary {
	s := summary{
		Name: c.Name, Description: c.Description, Extends: strings.Join(c.Lineage[1:], ", "),
		Audience: string(c.Audience), Secret: string(c.Secret), Attempts: len(c.Retry.Delays) + 1,
	}
	for _, e := range guide.Events(c) {
		s.Events = strings.TrimSpace(s.Events + " " + e.Name)
	}
	for _, delay := range c.Retry.Delays {
		s.Delays = strings.TrimSpace(s.Delays + " " + guide.Duration(delay))
	}
	if _, err := c.Proof(); err != nil {
		s.Warning = err.Error()
	}
	return s
}

type contractList struct {
	JSON bool `name:"json" help:"Print JSON, for scripts."`
}

func (c *contractList) Run(parent *contractCmd, con console) error {
	all, err := parent.find("")
	if err != nil {
		return err
	}
	var summaries []summary
	for _, each := range all {
		summaries = append(summaries, summarize(each))
	}
	if c.JSON {
		return terminal.WriteJSON(con.out, summaries)
	}
	return terminal.Table[summary]{
		Headings: "NAME EXTENDS ATTEMPTS DESCRIPTION",
		Cells:    func(s summary) []string { return []string{s.Name, s.Extends, fmt.Sprint(s.Attempts), s.Description} },
	}.Write(con.out, summaries)
}

// sampleFlags choose the event of a sample request.
type sampleFlags struct {
	Type string `placeholder:"TYPE" help:"The sample's event type, as Ringback names it."`
	Data string `placeholder:"JSON" help:"The sample's data, or @FILE."`
}

func (f sampleFlags) show(con console, contracts []*contract.Contract) (err error) {
	var data []byte
	if f.Data != "" {
		data, err = con.readJSON("--data", f.Data)
		if err != nil {
			return err
		}
	}
	for _, c := range contracts {
		sample, err := guide.NewSample(c, f.Type, data)
		if err == nil {
			err = terminal.WriteDetails(con.out, summarize(c))
		}
		if err != nil {
			return err
		}
		fmt.Fprintf(con.out, "\nA sample, signed with %s:\n\n%s\n", guide.SampleSecret, sample)
	}
	return nil
}

type contractArg struct {
	Name string `arg:"" help:"A contract's name, or the path of its file."`
}

type contractShow struct {
	contractArg
	sampleFlags
}

func (c *contractShow) Run(parent *contractCmd, con console) error {
	found, err := parent.find(c.Name)
	if err != nil {
		return err
	}
	return c.show(con, found)
}

type contractCheck struct {
	Paths []string `arg:"" optional:"" sep:"none" name:"path" help:"Files, folders or names; the --contracts folder by default."`
	sampleFlags
}

func (c *contractCheck) Run(parent *contractCmd, con console) error {
	if len(c.Paths) == 0 && parent.Contracts == "" {
		return errors.New("name a contract's file, or a folder of them")
	} else if len(c.Paths) == 0 {
		c.Paths = []string{parent.Contracts}
	}
	var all []*contract.Contract
	for _, path := range c.Paths {
		found, err := parent.findOwn(path)
		if err != nil {
			return err
		}
		all = append(all, found...)
	}
	return c.show(con, all)
}

// findOwn is find, but takes a folder too, for the contracts in it.
func (f contractsFlag) findOwn(path string) ([]*contract.Contract, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return f.find(path)
	}
	all, err := contractsFlag{path}.find("")
	all = slices.DeleteFunc(all, func(c *contract.Contract) bool {
		_, err := os.Stat(contract.FileIn(path, c.Name))
		return err != nil
	})
	if len(all) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("%s has no contracts; their names end in .toml", path))
	}
	return all, nil
}

type contractDocs struct{ contractArg }

func (c *contractDocs) Run(parent *contractCmd, con console) error {
	found, err := parent.find(c.Name)
	if err != nil {
		return err
	}
	return guide.WritePage(con.out, found[0])
}
