--- # not YAML, and no object
# file: manifests/a.yaml=a: [\n
# file: manifests/b.yaml=# a note\napiVersion: v1\nkind: ConfigMap\n
distribution: kubernetes
--- # one object twice, and one file name twice
# file: manifests/a.yaml={apiVersion: v1, kind: Namespace, metadata: {name: a}}
# file: openshift/a.yaml={apiVersion: v1, kind: Namespace, metadata: {name: b}}
# file: openshift/b.yaml={apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {b: c}}}
platform: {none: {}}
--- # a file at a generated path
# file: manifests/cluster-scheduler-02-config.yml={apiVersion: v1, kind: Namespace, metadata: {name: a}}
platform: {none: {}}
--- # another tool's directory
# file: metadata.json={}
platform: {none: {}}
