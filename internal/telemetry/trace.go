package telemetry

import (
	"context"
	"encoding/base64"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
)

// Header is W3C Trace Context's. Its value is all of a trace that is stored with a job or an event.
const Header = "traceparent"

// Tracer makes spans. With nowhere to send them it makes none, and passes on the trace that it is given.
type Tracer struct {
	tracer   trace.Tracer
	provider *sdk.TracerProvider // nil if there is nowhere
}

// NewTracer sends spans to an OTLP/HTTP collector, if endpoint is not empty. The OTEL_* variables apply.
func NewTracer(ctx context.Context, endpoint string, log *slog.Logger) (*Tracer, error) {
	// The Go SDK leaves this variable to its user.
	disabled := strings.EqualFold(strings.TrimSpace(os.Getenv("OTEL_SDK_DISABLED")), "true")
	if endpoint == "" || disabled {
		return &Tracer{tracer: noop.Tracer{}}, nil
	}
	exporter, err := newExporter(ctx, endpoint)
	if err != nil {
		return nil, err
	}
	service, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "ringback")), resource.WithHost(), resource.WithFromEnv())
	if err != nil {
		log.Warn("traces lack some attributes; each entry of OTEL_RESOURCE_ATTRIBUTES must be KEY=VALUE", "error", err)
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(service))
	return &Tracer{provider.Tracer("ringback"), provider}, nil
}

func newExporter(ctx context.Context, endpoint string) (sdk.SpanExporter, error) {
	const path = "/v1/traces"
	u, err := url.Parse(strings.TrimSuffix(strings.TrimRight(endpoint, "/"), path) + path)
	if err != nil {
		return nil, errors.Unwrap(err) // without the URL, which may hold a password
	}
	options := []otlptracehttp.Option{otlptracehttp.WithEndpointURL(u.String())}
	if u.User != nil {
		// The exporter ignores a URL's user, and takes headers from its options or from the variables, never both.
		if os.Getenv("OTEL_EXPORTER_OTLP_HEADERS") != "" || os.Getenv("OTEL_EXPORTER_OTLP_TRACES_HEADERS") != "" {
			return nil, errors.New("with OTEL_EXPORTER_OTLP_HEADERS, give the password there as an Authorization header, and not in the URL")
		}
		password, _ := u.User.Password()
		basic := base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password))
		options = append(options, otlptracehttp.WithHeaders(map[string]string{"Authorization": "Basic " + basic}))
	}
	return otlptracehttp.New(ctx, options...)
}

// Close sends the spans that wait, unless the collector is away.
func (t *Tracer) Close() {
	if t.provider != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		_ = t.provider.Shutdown(ctx) // the exporter logs its own failures
	}
}

// Span is a stretch of work. The zero Span is of no trace, and does nothing.
type Span struct{ span trace.Span }

// Serve starts the span of a request, and returns the request with it.
func (t *Tracer) Serve(r *http.Request) (*http.Request, Span) {
	if t.provider == nil && r.Header["Traceparent"] == nil {
		return r, Span{}
	}
	ctx, span := t.tracer.Start(Within(r.Context(), r.Header.Get(Header)), r.Pattern, trace.WithSpanKind(trace.SpanKindServer),
		trace.WithAttributes(attribute.String("http.request.method", r.Method), attribute.String("http.route", r.Pattern)))
	return r.WithContext(ctx), Span{span}
}

// Continue starts a span under a stored traceparent, unless that is empty.
func (t *Tracer) Continue(parent, name string, kind trace.SpanKind, began time.Time) Span {
	if parent == "" {
		return Span{}
	}
	_, span := t.tracer.Start(Within(context.Background(), parent), name, trace.WithSpanKind(kind), trace.WithTimestamp(began))
	return Span{span}
}

// Recording reports whether attributes are worth making.
func (s Span) Recording() bool { return s.span != nil && s.span.IsRecording() }

// End ends a span that is recording. failure is empty if all went well.
func (s Span) End(failure string, attributes ...attribute.KeyValue) {
	s.span.SetAttributes(attributes...)
	if failure != "" {
		s.span.SetStatus(codes.Error, failure)
	}
	s.span.End()
}

// Traceparent returns the header for the work that the span calls for, or "".
func (s Span) Traceparent() string {
	if s.span == nil {
		return ""
	}
	return Traceparent(trace.ContextWithSpan(context.Background(), s.span))
}

// Traceparent returns the header of the span in ctx, or "".
func Traceparent(ctx context.Context) string {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		return ""
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier[Header]
}

// Within returns ctx under a traceparent. One that cannot be read is ignored.
func Within(ctx context.Context, traceparent string) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{Header: traceparent})
}
