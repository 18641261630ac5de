package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/sync/singleflight"

	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/wire"
)

// errTokenTimeout makes a lane count as hanging, as its receiver's silence would.
var errTokenTimeout = errors.New("no OAuth 2 token: the token URL did not answer in time")

// errTokenSize bounds what every request to the endpoint would keep a copy of.
var errTokenSize = fmt.Errorf("no OAuth 2 token: the token is longer than %d bytes", MaxHeaderBytes)

// tokens gets an endpoint's OAuth 2 tokens. Unlike [oauth2.ReuseTokenSource] it
// can forget one, and attempts that wait together share a failure too.
type tokens struct {
	settings *wire.OAuth2
	config   clientcredentials.Config
	client   *egress.Client
	current  atomic.Pointer[oauth2.Token]
	fetches  singleflight.Group
	// style is how the client's credentials were last taken. Only the one fetch under way uses it.
	style oauth2.AuthStyle
}

func newTokens(o *wire.OAuth2, client *egress.Client) *tokens {
	t := &tokens{settings: o, client: client, config: clientcredentials.Config{
		TokenURL: o.TokenURL, ClientID: o.ClientID, ClientSecret: o.ClientSecret, Scopes: o.Scopes,
	}}
	if o.Audience != "" {
		t.config.EndpointParams = url.Values{"audience": {o.Audience}}
	}
	return t
}

func (t *tokens) get(timeout time.Duration) (*oauth2.Token, error) {
	if token := t.current.Load(); token.Valid() {
		return token, nil
	}
	token, err, _ := t.fetches.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithValue(context.Background(), oauth2.HTTPClient, t.client.HTTP()), timeout)
		defer cancel()
		token, err := t.fetch(ctx)
		if err != nil && ctx.Err() != nil {
			err = errTokenTimeout
		}
		if err == nil && len(token.TokenType)+len(token.AccessToken) > MaxHeaderBytes {
			return nil, errTokenSize
		}
		if err == nil {
			// The library's token keeps the whole answer.
			token = &oauth2.Token{AccessToken: token.AccessToken, TokenType: token.TokenType, Expiry: token.Expiry}
		}
		t.current.Store(token)
		return token, err
	})
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Its own text holds the answer's body, which may repeat the credentials.
		return nil, fmt.Errorf("no OAuth 2 token: the token URL answered %d (%.60q)", refusal.Response.StatusCode, cmp.Or(refusal.ErrorCode, "no error code"))
	} else if errors.Is(err, errTokenTimeout) || errors.Is(err, errTokenSize) {
		return nil, err
	} else if err != nil {
		return nil, errors.New("no OAuth 2 token: " + egress.Explain(err))
	}
	return token.(*oauth2.Token), nil
}

// fetch sends the client's credentials in the header or, if that is refused, in the body, since servers differ.
// The library would do the same, but report the second refusal even where the first has the cause.
func (t *tokens) fetch(ctx context.Context) (*oauth2.Token, error) {
	config := t.config
	config.AuthStyle = cmp.Or(t.style, oauth2.AuthStyleInHeader)
	token, err := config.Token(ctx)
	first, refused := errors.AsType[*oauth2.RetrieveError](err)
	if refused && t.style == oauth2.AuthStyleAutoDetect {
		config.AuthStyle = oauth2.AuthStyleInParams
		token, err = config.Token(ctx)
		clientWasKnown := !slices.Contains([]string{"", "invalid_client", "invalid_request"}, first.ErrorCode)
		if err != nil && clientWasKnown {
			return nil, first
		}
	}
	if err == nil {
		t.style = config.AuthStyle
	}
	return token, err
}

// forget drops a token that the receiver has refused.
func (t *tokens) forget(token *oauth2.Token) { t.current.CompareAndSwap(token, nil) }
