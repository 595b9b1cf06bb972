# From the top of the repository: docker build -f .ci/nightly/Dockerfile -t squall .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /squall ./suites/cmd/squall

FROM scratch
COPY --from=build /squall /squall
USER 65532:65532
ENTRYPOINT ["/squall"]
