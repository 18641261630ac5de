package dashboard

import (
	"strconv"

	"github.com/ringback-dev/ringback/wire"
)

// filesShown keeps the rest of a job's page in sight, until all of its files are asked for.
const filesShown = 20

// fileTable is a job's inputs or its outputs.
type fileTable struct {
	Rows  []wire.File
	Total int64
	// Downloads is the path to which a row's index is added. Inputs have none.
	Downloads string
	// All is the path of the page with every row, if some are left out.
	All string
}

// fileTable lists the files that "?all=" calls name. jobPath is that of their job's page.
func (r *request) fileTable(name, jobPath string, files []wire.File) fileTable {
	table := fileTable{Rows: files, Total: int64(len(files))}
	if len(files) > filesShown && r.form.Get("all") != name {
		table.Rows = files[:filesShown]
		table.All = jobPath + "?all=" + name
	}
	return table
}

func (d *dashboard) download(r *request) error {
	return r.Send(d.Jobs.Output(r.Context(), r.Who, r.ID()))
}

func (d *dashboard) downloadAt(r *request) error {
	index, err := strconv.Atoi(r.PathValue("index"))
	if err != nil {
		return unknown(r)
	}
	return r.Send(d.Jobs.OutputAt(r.Context(), r.Who, r.ID(), index))
}
