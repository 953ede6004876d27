# Any image with Go 1.26 or later and a shell can be the builder.
ARG BUILDER=docker.io/library/golang:1.26

# The compiler runs natively and cross-compiles, so another platform needs no emulation.
FROM --platform=$BUILDPLATFORM $BUILDER AS build
ARG GOPROXY
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
# Anyone may write to /out, so that the image runs under any --user.
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH \
    go build -trimpath -ldflags='-s -w' -o /image/fjbench ./cmd/fjbench \
 && mkdir -m 1777 /image/out

# The binary is static and embeds its fonts.
FROM scratch
COPY --from=build /image/ /
USER 65532:65532
WORKDIR /out
ENTRYPOINT ["/fjbench"]
CMD ["run"]
