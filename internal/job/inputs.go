package job

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/capacity"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/filename"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/seal"
)

// prepareFiles gives a draft its files from the one place where a submission has them.
func (s *Service) prepareFiles(ctx context.Context, who account.Caller, d *draft, sub *Submission) (err error) {
	var given []string
	add := func(field string, has bool) {
		if has {
			given = append(given, field)
		}
	}
	add("file", len(sub.Files) > 0)
	add("file_url", strings.TrimSpace(sub.FileURL) != "")
	add("file_urls", len(sub.FileURLs) > 0)
	add("uploads", len(sub.Uploads) > 0)
	add("from_job", strings.TrimSpace(sub.FromJob) != "")
	if len(given) > 1 {
		return problem.Invalid(given[1], "give %s or %s, not both", given[0], given[1])
	}
	d.field = cmp.Or(cmp.Or(given...), "file")
	switch {
	case len(given) == 0 && sub.FileName != "":
		return problem.Invalid("file_name", "needs a file or a file_url")
	case sub.FileName != "" && (len(sub.Files) > 1 || len(sub.FileURLs) > 1 || len(sub.Uploads) > 1 || d.field == "from_job"):
		return problem.Invalid("file_name", "is for one file or file_url; several files, and those of from_job, keep their own names")
	case d.field == "file":
		d.uploads = slices.Clone(sub.Files)
		return d.nameUploads(sub)
	case d.field == "uploads":
		return s.assemble(ctx, who, d, sub)
	case d.field == "file_url":
		return s.setURLs(d, []string{sub.FileURL}, sub.FileName)
	case d.field == "file_urls":
		return s.setURLs(d, sub.FileURLs, sub.FileName)
	}
	d.source = &source{id: strings.TrimSpace(sub.FromJob)}
	return s.describeSource(ctx, d.row.Account, d.source.id)
}

func (d *draft) nameUploads(sub *Submission) (err error) {
	for i := range d.uploads {
		u := &d.uploads[i]
		u.Name, err = cleanName("file_name", cmp.Or(sub.FileName, u.Name))
		if err != nil {
			return err
		}
	}
	if len(d.uploads) == 0 {
		return nil
	}
	d.row.FileName = d.uploads[0].Name
	if sub.Deduplicate {
		d.row.ContentHash = d.uploads[0].Hash
	}
	return nil
}

func (s *Service) setURLs(d *draft, urls []string, name string) (err error) {
	if err := s.checkFileLimit(d.field, len(urls)); err != nil {
		return err
	}
	d.urls = len(urls)
	d.row.NamedByURL = name == ""
	checked := make([]string, len(urls))
	for i, raw := range urls {
		u, err := s.Egress.Check(raw, false)
		if err != nil && len(urls) > 1 {
			return problem.Invalid(fmt.Sprintf("%s[%d]", d.field, i), "%v", err)
		}
		if err != nil {
			return problem.Invalid(d.field, "%v", err)
		}
		checked[i] = u.Raw()
		name = cmp.Or(name, filename.Mend(u.Path()))
	}
	d.row.FileName, err = cleanName("file_name", name)
	if err != nil {
		return err
	}
	d.row.FileURL, err = seal.Value(s.Box, strings.Join(checked, "\n"))
	return err
}

// CheckFileURL says whether a submission with this file_url would be refused for it.
func (s *Service) CheckFileURL(fileURL, name string) error {
	if strings.TrimSpace(fileURL) == "" {
		return problem.Invalid("file_url", "required")
	}
	return s.setURLs(&draft{field: "file_url"}, []string{fileURL}, name)
}

// setInputs gives a job its files, if its queue takes them and its account has room. A job that its quota refuses keeps none.
func (s *Service) setInputs(tx *store.Tx, j *store.Job, field string, uploads []Upload, free store.Stored) (err error) {
	a, _ := tx.Account(j.Account)
	files := filesOf(uploads)
	err = cmp.Or(s.checkTypes(j.Queue, field, files), checkSizes(&a, field, files))
	if err != nil || len(uploads) == 0 || isRefused(tx, j.Account) {
		return err
	}
	if err := capacity.Check(&a, storedBy(uploads), free, capacity.NewWork); err != nil {
		return err
	}
	j.Inputs, err = attach(tx, j.Account, uploads)
	return err
}
