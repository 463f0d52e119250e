//! Tables of what is removed from a log, and of what must stay in it.

use super::*;
use base64::prelude::BASE64_STANDARD;
use pki::{Algorithm, Key};

fn redactor() -> Redactor {
    let mut secrets = SecretTexts::default();
    for secret in [
        "Tr0ub4dor",
        "a&b\"c d!",
        "xyz",
        "http://me:p@ss@proxy:3128",
        "Vc'Ent3r&<pw> $x",
        "!größe\\",
        "openshift",
        "Tr0ub=in",
        "Tr0ub&ssl=true",
    ] {
        secrets.add(secret);
    }
    Redactor::new(Shapes::new().unwrap(), &secrets).unwrap()
}

#[test]
fn a_secret_goes_and_the_text_around_it_stays() {
    let key = "0123456789abcdef".repeat(4);
    let redactor = redactor();
    // `*` marks where the secret stands.
    for (text, secret) in [
        ("*", "Tr0ub4dor"),
        ("é*é, and * again", "Tr0ub4dor"),
        ("log in with * now", "xyz"),
        (r#"{"text":"*"}"#, r#"a\u0026b\"c d!"#),
        ("GET /?q=*&a=b failed", "a%26b%22c%20d!"),
        ("GET /?q=token%3D*", "a%2Fb"),
        ("via http://you:*@proxy:3128", "Pr0xy%40Pa55%21"),
        ("+ login '*'", r"Vc'\''Ent3r&<pw> $x"),
        (
            r#"{"log":"+ login '*'"}"#,
            r"Vc'\\''Ent3r\u0026\u003cpw\u003e $x",
        ),
        ("a: '*'", "Vc''Ent3r&<pw> $x"),
        ("login * now", r"Vc\'Ent3r\&\<pw\>\ \$x"),
        ("/?a=*&b", "Vc%27Ent3r%26%3Cpw%3E+%24x"),
        ("<a>*</a>", "Vc&#39;Ent3r&amp;&lt;pw&gt; $x"),
        ("login $'*'", r"!gr\303\266\303\237e\\"),
        (r#"["*"]"#, r"!gr\u00f6\u00dfe\\"),
        ("got [*]", "84 114 48 117 98"),
        ("got []byte{*}", "0x54, 0x72, 0x30, 0x75, 0xa"),
        ("log in with *.", "openshift"),
        (r"one\u003c*\n", "openshift"),
        ("auth: {username: u, password: *}", "sesame"),
        ("admin:*", "$apr1$r31.....$abcdefghijklmnopqrstu/"),
        ("admin:{SHA}*", "abcdefghijklmnopqrstuvwxyz0="),
        ("bad token abcdef.*", "ghijklmnopqrstuv"),
        ("secret=\"*\"", "a1b2c3d4/e5f6"),
        ("bytes * end", &hex::encode("Tr0ub4dor")),
        ("via http://me:*@proxy:3128/x", "p@ss"),
        (r#"{"auth": "*", "email": "a@b"}"#, "YTpi"),
        (r#""{\"password\":\"*\",\"user\":\"a\"}""#, "open sesame"),
        (r#""bmc:\n  password: *\n  username: a""#, "open sesame"),
        ("Jan 02 host a[1]:   - token: *\nnext", "sesame"),
        ("password = '*' # mine", "open sesame"),
        ("IRONIC_PASSWORD=* run", "sesame"),
        ("login --password * quay.io", "sesame"),
        ("register --password \"*\" now", "open sesame"),
        (r#""register --password \"*\" now""#, "open sesame"),
        ("register --token '*' now", "open sesame"),
        ("podman login -u a -p * quay.io", "sesame"),
        ("podman login -p=* quay.io", "sesame"),
        ("register --client-secret * now", "sesame"),
        ("register --passphrase * now", "sesame"),
        ("curl -sku admin:* https://a/", "sesame"),
        ("curl -uadmin:* https://a/", "sesame"),
        ("curl https://a/ --proxy-user=admin:*", "sesame"),
        ("curl --proxy-user me:* -u admin:* https://a/", "sesame"),
        ("curl --user admin:* -U 'me:*' https://a/", "sesame"),
        ("podman login -u '123|me' -p * quay.io", "sesame"),
        ("curl -s -u admin:* https://a/", "sesame"),
        ("curl --user 'admin:*' https://a/", "open sesame"),
        ("Environment=DB_PASS=* run", "sesame"),
        ("Server=db;Pwd=*", "sesame"),
        ("via http://*@proxy:3128", "T0kenAsUserQ9x"),
        ("bytes * end", &hex::encode_upper("Tr0ub4dor")),
        ("{Username:a Password:* Port:1}", "sesame"),
        ("\"name\": \"DB_PASSWORD\",\n \"value\": \"*\"\n", "sesame"),
        ("Authorization: Basic *\n", "YTpi"),
        ("Using k3j9x1.* now", "q8w7e6r5t4y3u2i1"),
        ("--control-plane --certificate-key *\n", &key),
        ("Using certificate key:\nJan 02 host bash[7]: *\n", &key),
        ("got * back", "$2a$10$abcdefghijklmnopqrstuv/x=="),
        ("got * back", "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhIn0.c2ln"),
        ("source: data:,*\n", "anything"),
        (r#""data:text/plain;charset=utf-8;base64,*""#, "H4sIAAAA"),
    ] {
        let expected = text.replace('*', HIDDEN);
        let redacted = redactor.redact(&text.replace('*', secret));
        assert_eq!(redacted, expected);
    }
}

#[test]
fn errors_and_names_stay_whole() {
    let digest = "0123456789abcdef".repeat(4);
    let certificate = format!(
        "-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n",
        "aB3d".repeat(16)
    );
    let redactor = redactor();
    for text in [
        "unable to retrieve auth token: invalid username/password: unauthorized",
        &format!("pulling docker://mirror:5000/ocp/release@sha256:{digest}: refused"),
        "secret \"pull-secret\" not found",
        "--anonymous-auth=false --token-auth-file=/etc/tokens",
        "automountServiceAccountToken: true",
        "ValidatingAdmissionPolicyBindingList KUBERNETES_SERVICE_PORT_443_TCP_ADDRESS",
        "/apis/config.openshift.io/v1/clusteroperators?labelSelector=a%3Db is 100% done",
        "quay.io/openshift-release-dev/a in openshiftapiserver at config.openshift.io",
        r#""Failed" secret="kube-system/etcd-signer" {"secret": "serving-cert"}"#,
        "master.internalclusterx and worker.ocp4clusterlab01.example.com",
        "bash[7]: oauth: connection refused",
        "+ podman login --authfile a.json quay.io && podman run -p 6443:6443 haproxy",
        "sudo[9]: core : PWD=/var/home/core ; bypass=always ; mkdir -p /etc/a",
        "system:serviceaccount:openshift-oauth:default at ssh://administrator@host",
        "RouterCerts_NoRouterCertSecret::WellKnown_SyncError",
        "--feature-gates=ExternalOIDCWithUIDAndExtraClaimMappings=true",
        "on CPUs [0 1 2 3 4 5]",
        "cannot read the token: open /etc/kubernetes/pki/webhooks/authentication/first: denied",
        r#"{"a":"bad token:","b":{"name":"PASSWORD", "value": ""}}"#,
        "wxyz metadata: {name: a}",
        &certificate,
    ] {
        assert_eq!(redactor.redact(text), text);
    }
}

#[test]
fn a_known_secret_goes_from_base64_at_any_alignment() {
    let redactor = redactor();
    for before in ["", "a", "ab"] {
        let once = BASE64_STANDARD.encode(format!("{before}Tr0ub4dor!"));
        let twice = BASE64_STANDARD.encode(format!("{before}{once}"));
        for encoded in [once, twice] {
            assert_eq!(redactor.redact(&format!("a {encoded} b")), "a (secret) b");
        }
    }
}

#[test]
fn no_line_of_an_unknown_key_stays_however_it_is_logged() {
    let redactor = redactor();
    for algorithm in [Algorithm::EcdsaP256, Algorithm::Rsa2048] {
        let key = Key::generate(algorithm).unwrap();
        let pem = key.private_pem();
        let in_journal = pem.replace('\n', "\nJan 02 10:00:00 host bash[7]: ");
        let in_json = Value::from(pem).to_string();
        let pieces = in_json.as_bytes().chunks(50).map(String::from_utf8_lossy);
        let folded = redactor.redact(&Vec::from_iter(pieces).join("\\\n  "));
        assert!(folded.len() < 60, "{folded}");
        for text in [pem, &in_journal, &in_json, &pem[40..]] {
            let redacted = redactor.redact(text);
            for line in pem.lines() {
                assert!(!redacted.contains(line), "{redacted}");
            }
        }
        serde_json::from_str::<Value>(&redactor.redact(&in_json)).unwrap();
        assert_eq!(redactor.redact(&BASE64_STANDARD.encode(pem)), HIDDEN);
    }
}

#[test]
fn json_stays_valid_whatever_escape_is_beside_a_secret() {
    let redactor = redactor();
    let escapes = [
        r"\t",
        r"\n",
        r"\/",
        r"\\",
        r#"\""#,
        r"\u003c",
        r"\ud83d\ude00",
        r"\\t",
    ];
    let (random, known) = ("aB3d".repeat(10), BASE64_STANDARD.encode("Tr0ub4dor"));
    for secret in [&random, &known, "Tr0ub4dor", r"!größe\\"] {
        for escape in escapes {
            let redacted = redactor.redact(&format!(r#"["x{escape}{secret}{escape}y"]"#));
            assert!(!redacted.contains(secret), "{redacted}");
            assert!(
                serde_json::from_str::<Value>(&redacted).is_ok(),
                "{redacted}"
            );
        }
    }
}

#[test]
fn a_line_of_a_known_key_goes_even_if_it_is_escaped_or_does_not_look_random() {
    let line = "AAAAAA+/".repeat(8);
    let mut secrets = SecretTexts::default();
    secrets.0.insert(line.clone());
    let redactor = Redactor::new(Shapes::new().unwrap(), &secrets).unwrap();
    let in_json = line.replace('+', r"\u002B").replace('/', r"\/");
    for text in [
        BASE64_STANDARD.encode(&line),
        line.replace('+', "&#43;"),
        in_json,
        line,
    ] {
        assert_eq!(redactor.redact(&text), HIDDEN);
    }
}
