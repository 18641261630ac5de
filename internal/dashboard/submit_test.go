package dashboard_test

import (
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/job/options"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

const everyKind = `{"type":"object","required":["title","dpi"],"$defs":{"dpi":{"type":"integer","minimum":36,"maximum":300,"default":100}},"properties":{
	"title":{"type":"string","maxLength":80,"description":"Goes on the cover."},
	"dpi":{"$ref":"#/$defs/dpi"},
	"scale":{"type":"number","exclusiveMinimum":0},
	"format":{"enum":["png","jpeg",7],"default":"png"},
	"grey":{"type":"boolean","default":true},
	"crop":{"type":"boolean"},
	"footer":{"type":"string","default":"\nPage"},
	"pages":{"type":"array","items":{"type":"integer"}},
	"a \"b\".ü":{"type":"string","minLength":2}}}`

// startWithForm gives the default queue an option of every kind, and up to three PDFs of 100 KiB.
func startWithForm(t *testing.T) (*servertest.Server, servertest.Caller) {
	s := servertest.Start(t, func(s *servertest.Server) {
		s.Config.Limits.MaxFileSize = 100 << 10
		s.Config.Limits.MaxRequestSize = 1 << 20
		s.Config.Queues = map[string]config.Queue{
			"default": {Schema: must(options.Compile([]byte(everyKind)))(t), Accepts: []string{"application/pdf"}, MinFiles: 1, MaxFiles: new(3)},
			"free":    {MaxFiles: new(10)},
			"private": {},
		}
	})
	return s, s.Account("acme", `{"queues":["default","free"]}`)
}

// upload posts a multipart form.
func (v *visitor) upload(path string, parts []servertest.Part, headers ...string) page {
	v.t.Helper()
	body, contentType := servertest.Form(parts...)
	return v.do("POST "+path, body, append(headers, "Content-Type", contentType)...)
}

// filled returns the parts of a form with pairs of name and value, and then one file.
func filled(content string, pairs ...string) []servertest.Part {
	var parts []servertest.Part
	for i := 0; i < len(pairs); i += 2 {
		parts = append(parts, servertest.Field(pairs[i], pairs[i+1]))
	}
	return append(parts, servertest.File("file", "a.pdf", content))
}

func latestJob(t *testing.T, c servertest.Caller) wire.Job {
	t.Helper()
	jobs := servertest.Decode[wire.List[wire.Job]](c.Do("GET /v1/jobs", "")).Data
	if len(jobs) == 0 {
		t.Fatal("there is no job")
	}
	return c.Job(jobs[0].ID)
}

func TestACustomerDropsFilesWatchesTheJobAndDownloadsItsOutput(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	s, acme := startWithForm(t)
	acme.Upload("POST /v1/jobs", filled("%PDF-", "input", `{"title":"first"}`)...).Want(202)
	b.open(portalLink(acme, "me", "") + "&next=/queues")
	b.click("New job")
	b.wantField("dpi", "100")
	b.fill("title", " It's $5 ")
	b.fill("scale", ".50")
	b.choose("format", "7")
	b.fill("pages", `[1, "two"]`)
	b.drop("wrong.pdf", "text")
	b.click("Clear")
	b.drop("b ü.pdf", servertest.Large("%PDF-"))
	b.drop("a.pdf", "%PDF-")
	b.see(`ringback.run(["b ü.pdf", "a.pdf"], queue="default", input={"title": " It's $5 ", "dpi": 100, "scale": 0.50, "format": 7,`)

	b.click("Run the job")
	b.until("see the refusal beside", "pages", labelled+`return e === document.activeElement && e.closest(".field").innerText.includes("input.pages[1]")`)
	b.wantField("title", " It's $5 ")
	b.fill("pages", `[1, 2]`)
	b.value(`document.getElementById("run").click(), document.getElementById("run").click(), ""`)
	b.see("Number 2 of 2 in line")
	const want = `{"title":" It's $5 ","dpi":100,"scale":0.50,"format":7,"grey":true,"footer":"\nPage","pages":[1,2]}`
	job := latestJob(t, acme)
	if string(job.Input) != want || len(job.Files) != 2 || job.Files[0].Name != "b ü.pdf" || countJobs(acme, "") != 2 {
		t.Errorf("of %d jobs the last has %s and %v", countJobs(acme, ""), job.Input, job.Files)
	}

	s.Work("", "")
	_, lease := s.Claim()
	lease.Do("POST /v1/lease/progress", `{"stage":"page 2","percent":40}`).Want(200)
	b.see("page 2", "40%")
	b.click("The same files and input as code")
	lease.Do("PUT /v1/lease/output?name=.txt", "the text").Want(204)
	lease.Do("POST /v1/lease/succeed", "").Want(200)
	b.see("Download the output", `await ringback.save(job, "output.txt");`)
	if got := b.value(`fetch(document.querySelector(".primary").href).then((answer) => answer.text())`); got != "the text" {
		t.Errorf("the download is %q", got)
	}
}

func TestTheFormWorksWithoutScript(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	_, acme := startWithForm(t)
	command(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	b.open(portalLink(acme, "me", "") + "&next=/queues/default")
	choose := func() {
		b.do(chromedp.SetUploadFiles(chromedp.CSS("#f-file"), []string{writeFile(t, t.TempDir(), "a b.pdf", "%PDF-")}))
	}
	b.fill("title", "Plain")
	b.value(`document.getElementById("f-input.grey").checked = false, ""`)
	b.choose("crop", "true")
	choose()
	b.click("Show these values as code")
	b.see(`ringback.run(["a b.pdf"], { queue: "default", input: { title: "Plain", dpi: 100, format: "png", grey: false, crop: true,`, "Choose the files again")
	choose()
	b.click("Run the job")
	b.see("Number 1 of 1 in line", "Refresh")
	if got := string(latestJob(t, acme).Input); got != `{"title":"Plain","dpi":100,"format":"png","grey":false,"crop":true,"footer":"\nPage"}` {
		t.Errorf("the input is %s", got)
	}
}

func TestARefusalOfTheFormShowsBesideItsFieldAndKeepsTheValues(t *testing.T) {
	t.Parallel()
	s, acme := startWithForm(t)
	v := signIn(t, s, acme.Key)
	pdf := servertest.Large("%PDF-")
	odd := "input." + url.QueryEscape(`a "b".ü`)
	for _, c := range []struct {
		name, value, content string
		status               int
		field, words         string
	}{
		{"input.dpi", "301", pdf, 422, "input.dpi", "300"},
		{"input.dpi", "1,5", pdf, 422, "input.dpi", "Must be a number"},
		{"input.scale", "-.", pdf, 422, "input.scale", "Must be a number"},
		{"input.format", `"gif"`, pdf, 422, "input.format", "png"},
		{"input.pages", "[1,", pdf, 422, "input.pages", "JSON"},
		{"input.pages", `1,"dpi":40`, pdf, 422, "input.pages", "JSON"},
		{"input.pages", `["x"]`, pdf, 422, "input.pages", "input.pages[0]"},
		{odd, "x", pdf, 422, odd, "2"},
		{"input", "[]", pdf, 422, "input", "JSON object"},
		{"input.dpi", "50", servertest.Large("text"), 422, "file", "accepts application/pdf"},
		{"input.dpi", "50", pdf + pdf + pdf, 413, "file", "--max-file-size"},
	} {
		got := v.upload("/queues/default", filled(c.content, "input.title", markup, c.name, c.value)).want(c.status).without(markup)
		field := got.find(`name="([^"]*)"[^>]* aria-invalid`)
		message := got.find(`id="about-[^"]*" class="error">([^<]*)`)
		if field != c.field || !strings.Contains(message, c.words) || got.find(`name="input.title"[^>]* value="([^"]*)"`) != markup {
			t.Errorf("with %s=%s the field %s says %q, or the title is lost", c.name, c.value, field, message)
		}
	}
	v.upload("/queues/default", filled(pdf)).want(422, "Required.")
	v.upload("/queues/default", filled(strings.Repeat(pdf, 30))).want(413, "--max-request-size", "Run the job")
	s.Do("PUT /v1/accounts/acme", `{"disabled":true}`).Want(200)
	v.upload("/queues/default", filled(pdf, "input.title", "kept")).want(403, "disabled", `"title":"kept"`)
	if countJobs(s.Caller, "") > 0 || len(s.Blobs()) > 0 {
		t.Errorf("refusals have left jobs, or the files %v", s.Blobs())
	}
}

func TestAFormThatIsSentTwiceMakesOneJob(t *testing.T) {
	t.Parallel()
	s, acme := startWithForm(t)
	v := signIn(t, s, acme.Key)
	once := v.get("/queues/free").find(`name="once" value="([^"]*)"`)
	var clicks sync.WaitGroup
	for range 3 {
		clicks.Go(func() { v.upload("/queues/free", filled(servertest.Large("a"), "once", once)).want(200, "in line") })
	}
	clicks.Wait()
	again := v.upload("/queues/free", filled(servertest.Large("b"), "once", once)).want(409, "has made a job already")
	if countJobs(acme, "") != 1 || len(s.Blobs()) != 1 || again.find(`name="once" value="([^"]*)"`) == once {
		t.Errorf("there are %d jobs with the files %v, or the form has its old key", countJobs(acme, ""), s.Blobs())
	}
}

func TestAnUploadThatIsNotTheCustomersOwnMakesNoJob(t *testing.T) {
	t.Parallel()
	s, acme := startWithForm(t)
	s.Account("other", `{}`)
	v := signIn(t, s, acme.Key)
	// Were it read, the file's size would be the refusal.
	large := filled(strings.Repeat("x", 120<<10))
	v.upload("/queues/free", large).want(413)
	v.upload("/queues/free", large, "Sec-Fetch-Site", "cross-site").want(403, "nother site")
	v.upload("/queues/private", large).want(404)
	newVisitor(t, s).upload("/queues/free", large).want(200, "Sign in to")
	v.get("/queues/private").want(404)
	v.do("POST /queues/private/call", "").want(404)
	v.upload("/queues/free", filled(servertest.Large("a"), "account", "other")).want(404)
	if countJobs(s.Caller, "") > 0 || len(s.Blobs()) > 0 {
		t.Errorf("there are jobs, or the files %v", s.Blobs())
	}

	operator := signIn(t, s, s.Key)
	operator.upload("/queues/free", filled("a")).want(422, "name the customer's account")
	operator.upload("/queues/free", filled("a", "account", "other")).want(200, "Accountother")
}
