# Build from the root of the checkout: docker build -f infra/container/Dockerfile -t headcount .
FROM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
COPY infra/clients/go infra/clients/go
RUN go mod download
COPY . .
ARG VERSION=dev
RUN make build BIN=/image/bin VERSION="$VERSION" && mkdir /image/data

FROM scratch
# The certificates are for a webhook on https, and for `serve` on AWS.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /image/bin/headcount /usr/local/bin/
COPY --from=build --chown=65532:65532 /image/data /data
ENV PATH=/usr/local/bin TMPDIR=/data
USER 65532:65532
WORKDIR /data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=5s --start-period=30s CMD ["headcount", "polls", "list", "--retry-for=0"]
ENTRYPOINT ["headcount"]
CMD ["dev", "--expose", "--listen", ":8080"]
