package dashboard_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
)

var closeChromium = func() {}

func TestMain(m *testing.M) {
	defer func() { closeChromium() }()
	m.Run()
}

// need returns a program's path. Without it the test is skipped, except in CI.
func need(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("%s is not on PATH", program)
	} else if err != nil {
		t.Skipf("%s is not on PATH", program)
	}
	return path
}

var chromium = sync.OnceValues(func() (context.Context, error) {
	path, err := exec.LookPath("chromium")
	if err != nil {
		return nil, err
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.IgnoreCertErrors,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"), chromedp.WindowSize(1280, 900))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, _ := chromedp.NewContext(allocator)
	closeChromium = func() { _ = chromedp.Cancel(ctx); stop() }
	return ctx, chromedp.Do(ctx)
})

// browser is a window with cookies of its own. It finds things by their words, as a person does,
// and fails the test if a script throws or the page's policy refuses anything.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	if testing.Short() {
		t.Skip("-short starts no browser")
	}
	need(t, "chromium")
	ctx, cancel := chromedp.NewContext(must(chromium())(t), chromedp.WithNewBrowserContext())
	b, console := &browser{t, ctx}, chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range console {
			if err == nil && (message.Type == chromedp.ConsoleException || strings.Contains(message.Text, "Content Security Policy")) {
				t.Errorf("the browser's console says: %s", message.Text)
			}
		}
	})
	t.Cleanup(func() { cancel(); listening.Wait() })
	return b
}

// operatorAt returns a browser that has signed in with the admin key, and shows a page.
func operatorAt(t *testing.T, s *servertest.Server, path string) *browser {
	t.Helper()
	b := newBrowser(t)
	b.open(s.URL() + "/dashboard" + path)
	b.fill("API key", s.Key)
	b.click("Sign in")
	b.see("Sign out")
	return b
}

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func command[P, R any](b *browser, c cdp.Command[P, R], params P) {
	b.t.Helper()
	must(chromedp.Call(b.ctx, c, params))(b.t)
}

func (b *browser) open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate(url))
}

func evaluate[T any](b *browser, script string) (T, error) {
	return chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise, func(p *runtime.EvaluateParams) { p.UserGesture = new(true) }))
}

func (b *browser) value(script string) string {
	b.t.Helper()
	return must(evaluate[string](b, script))(b.t)
}

// until runs a script, with text as its variable of that name, until it gives true. A page that is loading gives an error.
func (b *browser) until(what, text, script string) {
	b.t.Helper()
	script = fmt.Sprintf(`document.readyState === "complete" && !!((text) => { %s })(%s)`, script, must(json.Marshal(text))(b.t))
	deadline, tick := time.After(servertest.Patience), time.NewTicker(25*time.Millisecond)
	defer tick.Stop()
	for {
		ok, err := evaluate[bool](b, script)
		if ok {
			return
		}
		select {
		case <-tick.C:
		case <-deadline:
			b.t.Fatalf("could not %s %q (%v) on %s", what, text, err, b.value(`location + "\n" + document.body.innerText`))
		}
	}
}

func (b *browser) see(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until("see", text, `return document.body.innerText.includes(text)`)
	}
}

// click presses the first link or button with these words that nothing covers.
func (b *browser) click(text string) {
	b.t.Helper()
	b.until("click", text, `for (const e of document.querySelectorAll("a, button, summary, label b")) {
		if (e.textContent.trim() !== text || !e.checkVisibility()) continue;
		e.scrollIntoView({block: "center"});
		const box = e.getClientRects()[0];
		if (e.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))) return e.click(), true;
	}`)
}

const labelled = `const e = [...document.querySelectorAll("label")].find((l) => l.textContent === text && l.checkVisibility())?.control;`

// fill types over the field with a label.
func (b *browser) fill(label, text string) {
	b.t.Helper()
	b.until("find the field", label, labelled+`e?.focus(); e?.select(); return e`)
	command(b, input.InsertText, input.InsertTextParams{Text: text})
}

func (b *browser) pressEnter() {
	b.t.Helper()
	command(b, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", Text: "\r", WindowsVirtualKeyCode: 13})
}

// choose sets a field that cannot be typed into.
func (b *browser) choose(label, value string) {
	b.t.Helper()
	b.until("set the field", label, labelled+fmt.Sprintf(`return e && (e.value = %q) === e.value`, value))
}

func (b *browser) wantField(label, value string) {
	b.t.Helper()
	b.until("find "+value+" in the field", label, labelled+fmt.Sprintf(`return e?.value === %q`, value))
}

// drop drags a new file from the desktop to the page, as the system would.
func (b *browser) drop(name, content string) {
	b.t.Helper()
	data := &input.DragData{Items: []*input.DragDataItem{}, Files: []string{writeFile(b.t, b.t.TempDir(), name, content)}, DragOperationsMask: 1}
	for _, step := range []input.DispatchDragEventType{input.DispatchDragEventTypeDragEnter, input.DispatchDragEventTypeDragOver, input.DispatchDragEventTypeDrop} {
		command(b, input.DispatchDragEvent, input.DispatchDragEventParams{Type: step, X: 200, Y: 300, Data: data})
	}
	b.see(name)
}

func writeFile(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
