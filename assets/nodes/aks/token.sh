#!/bin/bash
# Prints a managed identity's token as an ExecCredential. Settings come from token.env, beside this script, or from
# the environment: TOKEN_ENDPOINT, TOKEN_KEY_FOLDER (Arc) and TOKEN_RETRY_SECONDS.
set -euo pipefail
# shellcheck source=/dev/null
source "$(dirname "$0")/token.env"

if [[ $TOKEN_SERVICE == arc ]]; then
  url=${TOKEN_ENDPOINT:-${IDENTITY_ENDPOINT:-http://127.0.0.1:40342/metadata/identity/oauth2/token}}
  url+='?api-version=2020-06-01'
else
  url=${TOKEN_ENDPOINT:-http://169.254.169.254/metadata/identity/oauth2/token}'?api-version=2018-02-01'
fi
url+="&resource=$TOKEN_RESOURCE${TOKEN_CLIENT_ID:+&client_id=$TOKEN_CLIENT_ID}"

fail() {
  echo "${0##*/}: $1" >&2
  exit 1
}

# request [HEADER] sets reply and status. The header goes by standard input, so that no process list shows it.
request() {
  reply=$(printf 'Metadata: true\n%s\n' "${1-}" |
    curl --silent --noproxy '*' --max-time 20 --include --header @- --write-out '\n%{http_code}' "$url") || reply=$'\n000'
  status=${reply##*$'\n'}
}

# Arc proves that the caller is root by naming a file that only root can read. No other file is sent.
answer_challenge() {
  local key
  key=$(tr -d '\r' <<<"$reply" | sed -n 's/^www-authenticate: *Basic realm=//Ip')
  [[ $key == *.key && ${key%/*} == "${TOKEN_KEY_FOLDER:-/var/opt/azcmagent/tokens}" && -f $key && ! -L $key ]] ||
    fail "the challenge names something other than a key in the agent's token folder"
  (($(stat -c %s "$key") <= 4096)) || fail "the challenge's key is too large"
  [[ -r $key ]] || fail "cannot read $key; run as root"
  request "Authorization: Basic $(<"$key")"
}

pause=${TOKEN_RETRY_SECONDS:-1}
for attempt in 1 2 3 4 5 6; do
  request
  if [[ $TOKEN_SERVICE == arc && $status == 401 ]]; then answer_challenge; fi
  [[ $status =~ ^(000|404|410|429|5..)$ && $attempt -lt 6 ]] || break
  sleep "$pause"
  pause=$((pause * 2))
done
[[ $status == 200 ]] || fail "the token service answered with status $status"

[[ $reply =~ \"access_token\"[[:space:]]*:[[:space:]]*\"([^\"]+)\" ]] || fail 'the reply holds no token'
token=${BASH_REMATCH[1]}
[[ $reply =~ \"expires_on\"[[:space:]]*:[[:space:]]*\"?([0-9]+) ]] || fail 'the reply holds no expiry'
expiry=$(date -u -d "@${BASH_REMATCH[1]}" +%Y-%m-%dT%H:%M:%SZ)
printf '{"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/v1","spec":{"interactive":false},'
printf '"status":{"expirationTimestamp":"%s","token":"%s"}}\n' "$expiry" "$token"
