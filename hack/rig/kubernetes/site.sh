# shellcheck shell=bash
# Serves what a plain Debian installs itself from: a signed apt repository and a mirror with a password, behind a proxy.
# A scenario sources it after lab.sh, and gives its machines PREPARE_DISK=$suite/uninstall.sh.

# The servers are programs of the node image. They listen on the loopback link, and only they know their names.
site=/run/rig/site
mkdir -p $site/{gnupg,www/k8s/core:/stable:/v{1.33,1.34,1.37}/deb}
echo '127.0.0.1 localhost packages.example.com mirror.example.com' >$site/hosts
mount --bind $site/hosts "$NODE_ROOT/etc/hosts"
for path in dev proc; do mount --rbind /$path "$NODE_ROOT/$path"; done
for path in run var/tmp; do mount -t tmpfs tmpfs "$NODE_ROOT/$path"; done
mount --mkdir --bind $site "$NODE_ROOT$site"
tool() { chroot "$NODE_ROOT" env -C "$site/${folder:-}" GNUPGHOME=$site/gnupg "$@"; }

# serve_packages MINOR...: serves those versions, and sets `key` to the fingerprint of the key that signs them.
# As at pkgs.k8s.io, an ended minor serves a copy of the key that has expired, and the newest one a renewed copy.
serve_packages() {
  local minors=www/k8s/core:/stable: folder minor
  local gpg=(tool gpg --quiet --batch --pinentry-mode loopback --passphrase '')
  chmod 700 $site/gnupg
  "${gpg[@]}" --faked-system-time 20200101T000000 --quick-generate-key packages@example.com rsa2048 sign 1y
  for minor; do "${gpg[@]}" --armor --export >"$site/$minors/v$minor/deb/Release.key"; done
  key=$("${gpg[@]}" --with-colons --list-keys | awk -F: '/^fpr/ {print $10}')
  "${gpg[@]}" --quick-set-expire "$key" 1y
  "${gpg[@]}" --armor --export >"$site/$minors/v1.37/deb/Release.key"
  cp -r "$NODE_ROOT/packages/debian" $site/www/
  folder=www/debian index_packages
  for minor; do
    folder=$minors/v$minor/deb
    tool sh -c "ln -s /packages/kubernetes/*_$minor.* ."
    index_packages
    "${gpg[@]}" --clearsign --output InRelease Release
  done
  folder=www tool python3 -m http.server --bind 127.0.0.1 8080 &>$site/packages.log &
}

index_packages() {
  tool sh -c 'apt-ftparchive packages . >Packages && apt-ftparchive release . >../Release && mv ../Release .'
}

# serve_images FOLDER...: serves the images in those folders of the node image.
serve_images() {
  local archive name
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=mirror.example.com \
    -addext subjectAltName=DNS:mirror.example.com -keyout $site/mirror.key -out $site/mirror.crt 2>/dev/null
  cp $site/mirror.crt ..
  /usr/bin/python3 -c 'import bcrypt; print("node:" + bcrypt.hashpw(b"sesame", bcrypt.gensalt(4)).decode())' >$site/logins
  jq -n '{auths: {"mirror.example.com:5000": {auth: "node:sesame" | @base64}}}' >../pull-secret.json
  jq -n --arg site $site '{version: "0.1", storage: {filesystem: {rootdirectory: "\($site)/images"}},
    http: {addr: "127.0.0.1:5000", tls: {certificate: "\($site)/mirror.crt", key: "\($site)/mirror.key"}},
    auth: {htpasswd: {realm: "mirror", path: "\($site)/logins"}}}' >$site/registry.yaml
  tool docker-registry serve registry.yaml &>$site/registry.log &
  expect 'the mirror wants a password' 401 curl -sk -o /dev/null -w '%{http_code}' https://127.0.0.1:5000/v2/
  for archive in $(tool find "$@" -maxdepth 1 -name '*.tar'); do
    name=$(tar -xOf "$NODE_ROOT$archive" manifest.json | jq -r '.[0].RepoTags[0]')
    tool skopeo copy --quiet --insecure-policy --dest-tls-verify=false --dest-creds node:sesame --dest-compress-level 1 \
      "docker-archive:$archive" "docker://mirror.example.com:5000/k8s/${name#*/}"
  done
}

serve_proxy() {
  printf '%s\n' 'Listen 192.0.2.1' 'Port 3128' 'BasicAuth node through' 'LogLevel Connect' >$site/proxy.conf
  tool tinyproxy -d -c proxy.conf &>$site/proxy.log &
}
