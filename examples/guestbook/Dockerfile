FROM golang:1.26 AS builder
COPY . .
RUN CGO_ENABLED=0 go build -a -o /manager cmd/main.go

FROM scratch
COPY --from=builder /manager /manager
ENTRYPOINT ["/manager"]
