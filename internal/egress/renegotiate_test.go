package egress

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// renegotiatingServer is Node's, on OpenSSL, since Go's server cannot renegotiate.
// As IIS does, it reads a request and only then asks for the client's certificate.
const renegotiatingServer = `
const options = {cert: process.env.CERT, key: process.env.KEY, maxVersion: "TLSv1.2"};
const server = require("https").createServer(options, (request, response) => {
	request.resume().on("end", () => {
		const answer = () => response.end(request.socket.getPeerCertificate().subject.CN);
		if (request.socket.getPeerCertificate().subject) return answer();
		request.socket.renegotiate({requestCert: true, rejectUnauthorized: false}, answer);
	});
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
`

func TestAClientCertificateIsShownWhenAskedForByRenegotiation(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil && os.Getenv("CI") == "" {
		t.Skip("node is not installed; scripts/test installs it")
	}
	server, ann := valid("hooks.test"), valid("ann")
	node := exec.CommandContext(t.Context(), "node", "-e", renegotiatingServer)
	node.Env = append(os.Environ(), "CERT="+server.cert, "KEY="+server.key)
	output := must(node.StdoutPipe())
	if err := node.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = node.Wait() }) // it reports the kill
	port := strings.TrimSpace(must(bufio.NewReader(output).ReadString('\n')))

	c, r := newClient(t, Options{CAFile: server.caFile(t)}), request("https://hooks.test:"+port)
	r.Identity = must(NewIdentity(ann.cert, ann.key))
	for _, size := range []int{2, 2, 100_000} {
		r.Body = make([]byte, size)
		if a := c.Post(r); a.Status != 200 || a.Excerpt != "ann" {
			t.Errorf("a body of %d bytes: %+v", size, a)
		}
	}
}
