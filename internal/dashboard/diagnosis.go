package dashboard

import (
	"net/http"
	"strings"

	"github.com/ringback-dev/ringback/wire"
)

// diagnosis is why a delivery's latest attempt failed, for somebody who runs the receiver.
type diagnosis struct{ Cause, Try string }

// byError goes by the words of an attempt's error. The first that fits wins.
var byError = []struct {
	words string
	diagnosis
}{
	{"endpoint was deleted", diagnosis{"The endpoint was deleted before this could be sent", "Add the endpoint again, and recover to send it the events that it missed."}},
	{"endpoint was disabled", diagnosis{"The endpoint was disabled before this could be sent", "Enable the endpoint, and recover to send it the events that it missed."}},
	{"OAuth 2", diagnosis{"No OAuth 2 token could be had", "Check the endpoint's token URL, client id and client secret."}},
	{"signing secret", diagnosis{"The signing secret does not suit this webhook's format", "Rotate the secret to have a fitting one made, then replay."}},
	{"the proxy failed", diagnosis{"The sender's proxy could not reach your server", "If your server is up and open to the internet, tell the operator of this service."}},
	{"does not resolve", diagnosis{"The host name could not be found", "Look for a typing mistake in the URL, and check that the name is in public DNS."}},
	{"plain HTTP", diagnosis{"The URL is not HTTPS", "Serve the receiver over HTTPS, and change the URL to https://."}},
	{"use a public one", diagnosis{"The URL leads to a private address", "Use an address that the internet can reach. For a receiver on your own machine, use a tunnel."}},
	{"client certificate", diagnosis{"Your server wants a client certificate that it trusts", "Give the endpoint a client certificate in its settings, or stop asking for one on this path."}},
	{"certificate expired", diagnosis{"Your server's certificate has expired", "Renew the certificate and reload your server, then replay."}},
	{"certificate", diagnosis{"Your server's certificate is not trusted", "Serve a certificate for this host name from a public authority, together with its intermediate certificates."}},
	{"TLS", diagnosis{"No secure connection could be made", "Check that the URL has the right port, and that your server speaks TLS 1.2 or later on it."}},
	{"connection was refused", diagnosis{"Nothing is listening at this address", "Check that your server is running, and that the URL has the right host and port."}},
	{"could not connect", diagnosis{"Your server could not be reached", "Check that it is running, and that no firewall drops connections from the internet."}},
	{"timed out", diagnosis{"Your server took too long to answer", "Answer 2xx as soon as the webhook is stored, and do the work afterwards."}},
	{"not HTTP", diagnosis{"What answered is not a web server", "Check the URL's port, and whether it should begin with https://."}},
	{"", diagnosis{"The connection broke before an answer came", "Look in your server's log for a crash or a restart at that time, and at any proxy before it."}},
}

// diagnose returns nil for a delivery that has succeeded or has not been tried.
func diagnose(d wire.Delivery) *diagnosis {
	if d.Status == wire.DeliverySucceeded || d.LastError == "" && d.LastStatusCode/100 <= 2 {
		return nil
	}
	// An attempt that got an answer goes by that, unless a later note has taken its error's place.
	unanswered := d.LastStatusCode/100 <= 2 || strings.HasPrefix(d.LastError, "not sent")
	for _, known := range byError {
		if unanswered && strings.Contains(d.LastError, known.words) {
			return &known.diagnosis
		}
	}
	return new(byStatus(int(d.LastStatusCode)))
}

func byStatus(code int) diagnosis {
	switch code {
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		return diagnosis{"Your server rejected the request", "Read its answer below. If it checks the signature, it must use the present secret and the body's raw bytes, before any parsing."}
	case http.StatusUnauthorized, http.StatusForbidden:
		return diagnosis{"Your server refused access", "Check that it has the present signing secret, and that no login, CSRF check or firewall guards this path."}
	case http.StatusNotFound:
		return diagnosis{"Your server has nothing at this path", "Compare the URL's path with your receiver's route, and check that the route is deployed. Then replay."}
	case http.StatusMethodNotAllowed:
		return diagnosis{"Your server does not take POST at this path", "Webhooks are always POST requests. Let the route accept them."}
	case http.StatusGone:
		return diagnosis{"Your server asked for no more webhooks", "If that was a mistake, have it answer 2xx, enable the endpoint if it was disabled, and replay."}
	case http.StatusRequestEntityTooLarge:
		return diagnosis{"The body is larger than your server allows", "Raise its limit on request bodies, and that of any proxy before it."}
	case http.StatusUnsupportedMediaType:
		return diagnosis{"Your server does not take JSON at this path", "Let the route accept the content type application/json."}
	case http.StatusTooManyRequests:
		return diagnosis{"Your server is limiting requests", "Exempt this path from its limit, or give the endpoint a rate limit that it can keep up with."}
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return diagnosis{"Your server is down or overloaded", "A proxy or the server itself says that it cannot work just now. Check that the application is running."}
	}
	switch code / 100 {
	case 3:
		return diagnosis{"Your server answered with a redirect", "Redirects are not followed. Use the final URL: often it has https://, www. or a closing slash."}
	case 4:
		return diagnosis{"Your server rejected the request", "Read its answer below. Only a 2xx status counts as delivered."}
	}
	return diagnosis{"Your server failed while handling the webhook", "Look in its log at the time of the attempt. Copy as curl sends the same request from your own machine."}
}
