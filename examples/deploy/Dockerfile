# UNTESTED: this image has not been built, for want of a Docker engine.
#
#   docker build -f examples/deploy/Dockerfile -t ringback .
#   docker run -p 8470:8470 -v ringback:/data --stop-timeout 60 ringback
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /ringback ./cmd/ringback

FROM debian:bookworm-slim
# Put your own program in the place of poppler-utils, and in CMD.
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates poppler-utils tini \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --system --create-home --home-dir /data ringback
COPY --from=build /ringback /usr/local/bin/ringback
USER ringback
ENV RINGBACK_LISTEN=:8470 RINGBACK_DATA=/data/ringback
VOLUME /data
EXPOSE 8470
ENTRYPOINT ["tini", "--", "ringback"]
CMD ["serve", "--", "pdftotext", "{input}", "{output}.txt"]
