#!/usr/bin/env bash
# Usage: infra/tools.sh TOOL... -- COMMAND...
#
# Installs each tool that is missing, outside the checkout, and runs COMMAND
# with the variables that name them. A tool that cannot be had fails the run.
set -euo pipefail

home=${HEADCOUNT_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/headcount}
mkdir -p "$home"

# debian PACKAGE...: installs them with apt, where that is possible.
debian() {
  if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
  else
    echo "a tool is missing: install $*" >&2
    exit 1
  fi
}

# need PROGRAM PACKAGE...: a system program.
need() { command -v "$1" >/dev/null || debian "${@:2}"; }

# conda NAME PACKAGE...: an environment from conda-forge.
conda() {
  [ -e "$home/$1/.done" ] && return
  command -v micromamba >/dev/null || { echo "micromamba is missing, and is needed to install ${*:2}" >&2; exit 1; }
  rm -rf "${home:?}/$1"
  micromamba create -q -y -p "$home/$1" --override-channels -c conda-forge "${@:2}" >&2
  touch "$home/$1/.done"
}

# gotool PACKAGE VERSION: prints the path of a Go program.
gotool() {
  local dir=$home/${1##*/}-$2
  [ -x "$dir/${1##*/}" ] || GOBIN=$dir go install "$1@$2" >&2
  echo "$dir/${1##*/}"
}

# Building it takes minutes, so it comes ready-made where that is possible.
tool_golangci-lint() {
  local version=2.12.2 program
  if command -v micromamba >/dev/null; then
    conda "golangci-lint-$version" "golangci-lint=$version"
    program=$home/golangci-lint-$version/bin/golangci-lint
  else
    program=$(gotool github.com/golangci/golangci-lint/v2/cmd/golangci-lint "v$version")
  fi
  PATH=$(dirname "$program"):$PATH
}

tool_oasdiff() {
  local program
  program=$(gotool github.com/oasdiff/oasdiff v1.39.0)
  PATH=$(dirname "$program"):$PATH
}

tool_node() { need npm nodejs npm; }

# Maven runs offline, on the repository that Debian's packages fill.
tool_maven() {
  local packages=(maven libjackson2-databind-java libsurefire-java libmaven-{resources,compiler,jar,install}-plugin-java)
  need javac default-jdk-headless
  dpkg -s "${packages[@]}" >/dev/null 2>&1 || debian "${packages[@]}"
}

tool_emulator() {
  HEADCOUNT_TEST_EMULATOR=$(gotool github.com/aws/aws-lambda-runtime-interface-emulator/cmd/aws-lambda-rie v0.0.0-20261030222936-bef5c4ba774d)
  export HEADCOUNT_TEST_EMULATOR
}

# A Python with cfn-lint, and botocore as an independent signer.
tool_python() {
  conda cfn-lint-1.47.1 python=3.12 cfn-lint=1.47.1 botocore
  export HEADCOUNT_TEST_PYTHON=$home/cfn-lint-1.47.1/bin/python
}

tool_chromium() {
  [ -n "${HEADCOUNT_TEST_CHROMIUM:-}" ] && return
  need chromium chromium fonts-noto-cjk fonts-dejavu-core
  HEADCOUNT_TEST_CHROMIUM=$(command -v chromium)
  export HEADCOUNT_TEST_CHROMIUM
}

# The tests start a server each. Set HEADCOUNT_TEST_VALKEY to use your own.
tool_valkey() {
  [ -n "${HEADCOUNT_TEST_VALKEY:-}" ] && return
  conda valkey-9.1.0 valkey-server=9.1.0
  export HEADCOUNT_TEST_VALKEY=$home/valkey-9.1.0/bin/valkey-server
}

# A throwaway certificate for loopback, which only COMMAND trusts.
tool_tls() {
  need openssl openssl
  export SSL_CERT_FILE=$scratch/loopback.crt HEADCOUNT_TEST_TLS_KEY=$scratch/loopback.key
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=loopback \
    -addext subjectAltName=IP:127.0.0.1 -keyout "$HEADCOUNT_TEST_TLS_KEY" -out "$SSL_CERT_FILE" 2>/dev/null
}

# Amazon's DynamoDB Local, which ships in AWS's own npm package.
tool_dynamodb() {
  local dir=$home/dynamodb-local-1.25.1 port
  need java default-jre-headless
  if [ ! -d "$dir" ]; then
    need npm npm
    (cd "$scratch" && npm pack --silent amplify-dynamodb-simulator@2.9.30 >/dev/null && tar xzf ./*.tgz && mv package/emulator "$dir")
  fi
  port=$((8000 + $$ % 2000))
  # It has no option to listen on loopback alone. It holds only the tests' data.
  # On two cores, Java's optimising compiler and its parallel collector cost more than they save in so short a run.
  (cd "$scratch" && exec java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djava.library.path="$dir/DynamoDBLocal_lib" \
    -jar "$dir/DynamoDBLocal.jar" -inMemory -disableTelemetry -port "$port") \
    >"$scratch/dynamodb.log" 2>&1 &
  started+=($!)
  for _ in $(seq 300); do
    if (exec 3<>"/dev/tcp/127.0.0.1/$port") 2>/dev/null; then
      export HEADCOUNT_TEST_DYNAMODB=http://127.0.0.1:$port
      return
    fi
    sleep 0.1
  done
  cat "$scratch/dynamodb.log" >&2
  echo "DynamoDB Local did not start" >&2
  exit 1
}

scratch=$(mktemp -d)
started=()
trap '[ ${#started[@]} = 0 ] || kill "${started[@]}"; rm -rf "$scratch"' EXIT
while [ "$1" != -- ]; do
  "tool_$1"
  shift
done
"${@:2}"
