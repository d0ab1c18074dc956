FROM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /spool ./cmd/spool

# Alpine brings the CA certificates, and wget for the health check.
FROM alpine:3.22
RUN adduser -D -H -u 10001 spool && install -d -o spool -m 700 /spool /spool/data
COPY --from=build /spool /usr/local/bin/spool
USER 10001
# A config mounted at /spool/spool.yaml keeps its store in the volume, as none at all does.
WORKDIR /spool
VOLUME /spool/data
ENV SPOOL_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["spool"]
CMD ["serve"]
