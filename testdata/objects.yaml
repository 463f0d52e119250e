# Objects, and whether an API server takes them. The tests in crates/installer/tests/cli/rules/objects.rs expect these
# verdicts of the program, and hack/consumers/test_objects.py expects them of a real kube-apiserver.
#
# A case is [PROBLEM, OBJECT] or [PROBLEM, OBJECT, CLIENT]. PROBLEM is words from the program's error, or `ok`. With a
# CLIENT only that one fails: `apply` is kubectl's server-side apply, and `create` is OpenShift's cluster-bootstrap.
# A field that the server drops counts as a failure.
# OBJECT is a merge patch for the sound object of its kind, and gets a name of its own unless it sets one.
# Since a null in a merge patch removes its key, `(null)` stands for a null that stays.

definition:
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: widgets.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {kind: Widget, plural: widgets}
    versions:
    - {name: v1alpha1, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}}
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            metadata: {type: object}
            status: {type: object, required: [phase], properties: {phase: {type: string}}}
            spec:
              type: object
              required: [size, mode]
              properties:
                size: {type: integer, format: int32, minimum: 0, exclusiveMinimum: true, maximum: 9}
                mode: {type: string, enum: [fast, slow], default: fast}
                note: {type: string, nullable: true, maxLength: 3}
                word: {type: string, pattern: '^[[:alpha:]]+\z'}
                lower: {type: string, pattern: '(?i)^[\w-.]+$'}
                port: {x-kubernetes-int-or-string: true}
                amount: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}], pattern: '^\d+m$'}
                ratio: {type: number}
                address: {type: string, format: ipv4}
                network: {type: string, format: cidr}
                other: {type: string, format: unheard-of}
                free: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {known: {type: object}}}
                anything: {x-kubernetes-preserve-unknown-fields: true}
                open: {type: object, additionalProperties: true}
                counts: {type: object, additionalProperties: {type: integer}}
                tags: {type: array, items: {type: string}, x-kubernetes-list-type: set}
                inner: {type: object, x-kubernetes-embedded-resource: true, properties: {spec: {type: object}}}
                either:
                  type: object
                  properties: {a: {type: string}, b: {type: string}}
                  oneOf: [{required: [a]}, {required: [b]}]
                parts:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name, side]
                  items:
                    type: object
                    required: [name]
                    properties: {name: {type: string}, side: {type: string, default: left}}

sound:
  ConfigMap: {apiVersion: v1, metadata: &default {namespace: default}}
  Secret: {apiVersion: v1, metadata: *default}
  Namespace: {apiVersion: v1}
  Service: {apiVersion: v1, metadata: *default, spec: {ports: [{port: 80}]}}
  Widget: {apiVersion: example.com/v1, metadata: *default, spec: {size: 1}}
  Deployment: &workload
    apiVersion: apps/v1
    metadata: *default
    spec:
      selector: {matchLabels: {app: a}}
      template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}
  DaemonSet: *workload
  StatefulSet: *workload
  Job:
    apiVersion: batch/v1
    metadata: *default
    spec: &job {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}
  CronJob: {apiVersion: batch/v1, metadata: *default, spec: {schedule: '@daily', jobTemplate: {spec: *job}}}
  PodTemplate: {apiVersion: v1, metadata: *default, template: {spec: {containers: [{name: a, image: a}]}}}
  ClusterRole: {apiVersion: rbac.authorization.k8s.io/v1}
  Role: {apiVersion: rbac.authorization.k8s.io/v1, metadata: *default}
  ClusterRoleBinding: {apiVersion: rbac.authorization.k8s.io/v1, roleRef: &view {kind: ClusterRole, name: view}}
  RoleBinding: {apiVersion: rbac.authorization.k8s.io/v1, metadata: *default, roleRef: *view}
  StorageClass: {apiVersion: storage.k8s.io/v1, provisioner: example.com/disk}
  PersistentVolumeClaim:
    {apiVersion: v1, metadata: *default, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  Ingress: {apiVersion: networking.k8s.io/v1, metadata: *default}
  PodDisruptionBudget: {apiVersion: policy/v1, metadata: *default}
  PriorityClass: {apiVersion: scheduling.k8s.io/v1, value: 1}
  # The tests give each a plural, a kind and a name of its own.
  CustomResourceDefinition:
    apiVersion: apiextensions.k8s.io/v1
    spec:
      group: example.org
      scope: Cluster
      versions: [{name: v1, served: true, storage: true, schema: &empty {openAPIV3Schema: {type: object}}}]

cases:
# Metadata
- [ok, {kind: ConfigMap, metadata: {name: a.b-c, creationTimestamp: (null), labels: {a.b/C_d: ''}, annotations: {A.b/c: x y}}}]
- [not a valid name, {kind: ConfigMap, metadata: {name: My_Map}}]
- [not a valid name, {kind: Namespace, metadata: {name: a.b}}]
- [not a valid name, {kind: Service, metadata: {name: 1st}}]
- [not a valid name, {kind: StatefulSet, metadata: {name: a.b}}]
- [not a valid name, {kind: CronJob, metadata: {name: a2345678901234567890123456789012345678901234567890123}}]
- [not a valid name, {kind: Widget, metadata: {name: 'a:b'}}]
- [ok, {kind: ClusterRole, metadata: {name: 'My:Role_1', namespace: ignored}}]
- [not a valid name, {kind: ClusterRole, metadata: {name: a/b}}]
- [without a namespace, {kind: ConfigMap, metadata: {namespace: ''}}, create]
- [without a namespace, {kind: Widget, metadata: {namespace: ''}}, create]
- [not a valid namespace, {kind: ConfigMap, metadata: {namespace: My.Space}}]
- [no manifest creates, {kind: ConfigMap, metadata: {namespace: absent}}]
- [not a valid key, {kind: ConfigMap, metadata: {labels: {a/b/c: d}}}]
- [not a valid key, {kind: ConfigMap, metadata: {labels: {A.b/c: d}}}]
- [not a valid key, {kind: ConfigMap, metadata: {annotations: {a b: d}}}]
- [not a valid label value, {kind: ConfigMap, metadata: {labels: {a: b c}}}]
- [not a valid label value, {kind: Widget, metadata: {labels: {a: 'https://b'}}}]
- [must be a mapping, {kind: ConfigMap, metadata: {labels: [a]}}]
- [must be a string, {kind: ConfigMap, metadata: {annotations: {a: {b: c}}}}]
- ['label: is an unknown field', {kind: ConfigMap, metadata: {label: {a: b}}}]
- ['label: is an unknown field', {kind: Widget, metadata: {label: {a: b}}}]
- [another cluster, {kind: ConfigMap, metadata: {resourceVersion: '12'}}, create]
- [another cluster, {kind: ConfigMap, metadata: {uid: 6f1c1f0e-0000-4000-8000-000000000000}}, apply]
- [another cluster, {kind: ConfigMap, metadata: {managedFields: [{manager: a, operation: Update, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {}}]}}, apply]
- [ok, {kind: ConfigMap, metadata: {creationTimestamp: '2020-01-01T00:00:00Z', generation: 3, selfLink: /a}}]
- ['uid: is missing', {kind: ConfigMap, metadata: {ownerReferences: [{apiVersion: v1, kind: Pod, name: a}]}}]
- [not a valid key, {kind: ConfigMap, metadata: {finalizers: [a b]}}]
- [must have a domain prefix, {kind: ConfigMap, metadata: {finalizers: [mine]}}]
- [must have a domain prefix, {kind: Deployment, metadata: {finalizers: [mine]}}]
- [ok, {kind: Widget, metadata: {finalizers: [mine]}}]
- [not a valid timestamp, {kind: ConfigMap, metadata: {creationTimestamp: today}}]
# API versions and kinds
- [policy/v1, {kind: PodDisruptionBudget, apiVersion: policy/v1beta1}]
- [networking.k8s.io/v1, {kind: Ingress, apiVersion: extensions/v1beta1}]
- [apps/v1, {kind: Deployment, apiVersion: app/v1}]
- [apps/v1, {kind: Deployment, apiVersion: v1}]
- ['set `apiVersion: v1`', {kind: ConfigMap, apiVersion: core/v1}]
- ['set `apiVersion: v1`', {kind: ConfigMap, apiVersion: V1}]
- [rbac.authorization.k8s.io/v1, {kind: ClusterRole, apiVersion: rbac.authorization.k8s.io}]
- [rbac.authorization.k8s.io/v1, {kind: ClusterRole, apiVersion: rbac.authorisation.k8s.io/v1}]
- [ConfigMap, {kind: Configmap, apiVersion: v1, metadata: *default}]
- [Pod Security, {kind: PodSecurityPolicy, apiVersion: policy/v1beta1}]
- [a program's config file, {kind: Kustomization, apiVersion: kustomize.config.k8s.io/v1beta1}]
- [no CustomResourceDefinition, {kind: ClusterIssuer, apiVersion: cert-manager.io/v1}]
# ConfigMaps and Secrets
- [ok, {kind: ConfigMap, data: {.a_B-c: x, empty: (null)}, binaryData: {b: "YW\nJj\n"}}]
- [must be a string, {kind: ConfigMap, data: {config.yaml: {a: b}}}]
- [must be valid file names, {kind: ConfigMap, data: {a/b: c}}]
- [must be valid file names, {kind: Secret, stringData: {..a: c}}]
- [in both, {kind: ConfigMap, data: {a: b}, binaryData: {a: YQ==}}]
- ['spec: is an unknown field', {kind: ConfigMap, spec: {a: b}}]
- ['stringData: is an unknown field', {kind: ConfigMap, stringData: {a: b}}]
- [base64, {kind: Secret, data: {a: hunter2!}}]
- [base64, {kind: Secret, data: {a: YQ}}]
- [base64, {kind: Secret, data: {a: YWJj YWJj}}]
- [ok, {kind: Secret, data: {a: YR==, b: '', c: (null)}, stringData: {a: b}}]
- [tls.key, {kind: Secret, type: kubernetes.io/tls, stringData: {tls.crt: a}}]
- [ok, {kind: Secret, type: kubernetes.io/tls, stringData: {tls.crt: ''}, data: {tls.key: ''}}]
- [.dockerconfigjson, {kind: Secret, type: kubernetes.io/dockerconfigjson, stringData: {config.json: '{}'}}]
- [JSON, {kind: Secret, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: e30=}}]
- [ok, {kind: Secret, type: kubernetes.io/dockerconfigjson, data: {.dockerconfigjson: e30=}}]
- [.dockercfg, {kind: Secret, type: kubernetes.io/dockercfg}]
- [username, {kind: Secret, type: kubernetes.io/basic-auth}]
- [ok, {kind: Secret, type: kubernetes.io/basic-auth, stringData: {password: ''}}]
- [ssh-privatekey, {kind: Secret, type: kubernetes.io/ssh-auth, stringData: {ssh-privatekey: ''}}]
- [service-account.name, {kind: Secret, type: kubernetes.io/service-account-token}]
# Workloads
- [ok, {kind: Deployment, spec: {replicas: 2.0, strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 1}}}, status: {}}]
- [ok, {kind: StatefulSet, spec: {serviceName: a}}]
- [ok, {kind: CronJob}]
- [must be an integer, {kind: Deployment, spec: {replicas: '2'}}]
- [at least 0, {kind: Deployment, spec: {replicas: -1}}]
- ['replicas: is an unknown field', {kind: DaemonSet, spec: {replicas: 1}}]
- [does not match, {kind: Deployment, spec: {selector: {matchLabels: {app: b}}}}]
- [does not match, {kind: DaemonSet, spec: {selector: {matchExpressions: [{key: app, operator: NotIn, values: [a]}]}}}]
- [ok, {kind: DaemonSet, spec: {selector: {matchExpressions: [{key: app, operator: Exists}, {key: b, operator: NotIn, values: [a]}]}}}]
- ['selector: is missing', {kind: Deployment, spec: {selector: null}}]
- [is empty, {kind: Deployment, spec: {selector: {matchLabels: null}}}]
- [restartPolicy, {kind: Deployment, spec: {template: {spec: {restartPolicy: Never}}}}]
- [restartPolicy, {kind: Job, spec: {template: {spec: {restartPolicy: null}}}}]
- [schedule, {kind: CronJob, spec: {schedule: '0 0 * * * *'}}]
- [must be a string, {kind: Deployment, spec: {template: {metadata: {annotations: {prometheus.io/scrape: true}}}}}]
- [not a valid label value, {kind: Deployment, spec: {template: {metadata: {labels: {b: c d}}}}}]
- [must be a string, {kind: PodTemplate, template: {spec: {nodeSelector: {a: true}}}}]
- [must be a string, {kind: PodTemplate, template: {spec: {containers: [{name: a, image: a, env: [{name: A, value: 1}]}]}}}]
- [must be a string, {kind: PodTemplate, template: {spec: {containers: [{name: a, image: a, args: [--port, 80]}]}}}]
- [must be a list, {kind: PodTemplate, template: {spec: {containers: [{name: a, image: a, command: sleep}]}}}]
- [must be an integer, {kind: PodTemplate, template: {spec: {containers: [{name: a, image: a, ports: [{containerPort: '80'}]}]}}}]
- [at most 65535, {kind: PodTemplate, template: {spec: {containers: [{name: a, image: a, ports: [{containerPort: 65536}]}]}}}]
- [not a valid port name, {kind: PodTemplate, template: {spec: {containers: [{name: a, image: a, ports: [{containerPort: 1, name: prometheus-metrics}]}]}}}]
- [one of, {kind: PodTemplate, template: {spec: {containers: [{name: a, image: a, ports: [{containerPort: 1, protocol: tcp}]}]}}}]
- [repeats, {kind: PodTemplate, template: {spec: {containers: [{name: a, image: a, env: [{name: A}, {name: A}]}]}}}, apply]
- [repeats, {kind: PodTemplate, template: {spec: {containers: [{name: a, image: a, ports: [{containerPort: 1}, {containerPort: 1, protocol: TCP}]}]}}}, apply]
- [ok, {kind: PodTemplate, template: {spec: {containers: [{name: a, image: a, ports: [{containerPort: 1}, {containerPort: 1, protocol: UDP}]}]}}}]
- [same name, {kind: PodTemplate, template: {spec: {initContainers: [{name: a, image: a}]}}}]
- ['image: is missing', {kind: PodTemplate, template: {spec: {containers: [{name: a}]}}}]
- [not a valid name, {kind: PodTemplate, template: {spec: {containers: [{name: A_b, image: a}]}}}]
- [one of, {kind: PodTemplate, template: {spec: {containers: [{name: a, image: a, imagePullPolicy: always}]}}}]
- [ok, {kind: PodTemplate, template: {spec: {containers: [{name: a, image: a, imagePullPolicy: '', env: (null), resources: {limits: {cpu: 0.5, memory: 1e9}, requests: {cpu: 500m, memory: .5Gi}}}]}}}]
- [not a quantity, {kind: PodTemplate, template: {spec: {containers: [{name: a, image: a, resources: {limits: {memory: 1GB}}}]}}}]
- [above its limit, {kind: PodTemplate, template: {spec: {containers: [{name: a, image: a, resources: {limits: {memory: 1G}, requests: {memory: 1Gi}}}]}}}]
- [does not match any volume, {kind: PodTemplate, template: {spec: {containers: [{name: a, image: a, volumeMounts: [{name: b, mountPath: /b}]}]}}}]
- [ok, {kind: StatefulSet, spec: {volumeClaimTemplates: [{metadata: {name: b}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1}}}}], template: {spec: {containers: [{name: a, image: a, volumeMounts: [{name: b, mountPath: /b}]}]}}}}]
- [at most 511, {kind: PodTemplate, template: {spec: {volumes: [{name: a, secret: {secretName: a, defaultMode: 644}}]}}}]
- [one of, {kind: PodTemplate, template: {spec: {tolerations: [{operator: Exists, effect: noschedule}]}}}]
- [must not be empty, {kind: PodTemplate, template: {spec: {containers: [{name: a, image: a, env: [{name: ''}]}]}}}]
- [both value and, {kind: PodTemplate, template: {spec: {containers: [{name: a, image: a, env: [{name: A, value: a, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}]}}}]
- [exactly one, {kind: PodTemplate, template: {spec: {containers: [{name: a, image: a, livenessProbe: {periodSeconds: 1}}]}}}]
- [privileged, {kind: PodTemplate, template: {spec: {containers: [{name: a, image: a, securityContext: {privileged: true, allowPrivilegeEscalation: false}}]}}}]
- [has no key, {kind: PodTemplate, template: {spec: {tolerations: [{effect: NoSchedule}]}}}]
- [operator Exists, {kind: PodTemplate, template: {spec: {tolerations: [{key: a, operator: Exists, value: b}]}}}]
- [not a valid key, {kind: PodTemplate, template: {spec: {tolerations: [{key: 'a:NoSchedule'}]}}}]
- [several volume sources, {kind: PodTemplate, template: {spec: {volumes: [{name: a, emptyDir: {}, hostPath: {path: /a}}]}}}]
- [Recreate, {kind: Deployment, spec: {strategy: {type: Recreate, rollingUpdate: {maxSurge: 1}}}}]
# Services
- [ok, {kind: Service, spec: {clusterIP: 10.96.0.77, ports: [{name: a, port: 80, targetPort: web}, {name: b, port: 80, protocol: UDP}]}}]
- [ok, {kind: Service, spec: {clusterIP: None, ports: null}}]
- [ok, {kind: Service, spec: {type: ExternalName, externalName: example.com, ports: null}}]
- [outside the service network, {kind: Service, spec: {clusterIP: 192.0.2.9}}]
- [is already used, {kind: Service, spec: {clusterIP: 10.96.0.1}}]
- [must be an IP address, {kind: Service, spec: {clusterIP: none}}]
- [no ports, {kind: Service, spec: {ports: []}}]
- [requires a name, {kind: Service, spec: {ports: [{port: 80}, {port: 81}]}}]
- [not a valid port name, {kind: Service, spec: {ports: [{port: 80, targetPort: '8080'}]}}]
- ["30000", {kind: Service, spec: {type: NodePort, ports: [{port: 80, nodePort: 80}]}}]
- [type ClusterIP, {kind: Service, spec: {ports: [{port: 80, nodePort: 30080}]}}]
- [one of, {kind: Service, spec: {type: Loadbalancer}}]
- [must be a string, {kind: Service, spec: {selector: {matchLabels: {a: b}}}}]
- [repeats, {kind: Service, spec: {ports: [{name: a, port: 80}, {name: b, port: 80}]}}]
- [from outside, {kind: Service, spec: {externalTrafficPolicy: Local}}]
- [requires an IPv6 network, {kind: Service, spec: {ipFamilies: [IPv6]}}]
- [requires an IPv6 network, {kind: Service, spec: {ipFamilyPolicy: RequireDualStack}}]
- [ok, {kind: Service, spec: {ipFamilyPolicy: PreferDualStack, ipFamilies: [IPv4]}}]
- [ok, {kind: Service, spec: {clusterIP: None, ipFamilyPolicy: RequireDualStack}}]
# Other built-in kinds
- [not a valid name, {kind: RoleBinding, subjects: [{kind: ServiceAccount, name: 'a:b'}]}]
- [not a valid name, {kind: StorageClass, provisioner: a b}]
- [local volume, {kind: PersistentVolume, apiVersion: v1, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1}, local: {path: /a}}}]
- [ok, {kind: RoleBinding, subjects: [{kind: ServiceAccount, name: a}, {kind: Group, name: 'a:b'}]}]
- ['subjects[0]', {kind: RoleBinding, subjects: [(null)]}]
- [requires a namespace, {kind: ClusterRoleBinding, subjects: [{kind: ServiceAccount, name: a}]}]
- [apiGroup, {kind: RoleBinding, subjects: [{kind: ServiceAccount, name: a, apiGroup: rbac.authorization.k8s.io}]}]
- [one of, {kind: RoleBinding, subjects: [{kind: user, name: a}]}]
- [only to a ClusterRole, {kind: ClusterRoleBinding, roleRef: {kind: Role}}]
- ['roleRef: is missing', {kind: RoleBinding, roleRef: null}]
- ['verbs: is missing', {kind: Role, rules: [{apiGroups: [''], resources: [pods]}]}]
- [apiGroups, {kind: Role, rules: [{resources: [pods], verbs: [get]}]}]
- [ok, {kind: ClusterRole, rules: [{nonResourceURLs: [/metrics], verbs: [get]}, {apiGroups: [null], resources: [pods], verbs: [get]}]}]
- [must be a string, {kind: StorageClass, parameters: {encrypted: true}}]
- ['provisioner: is missing', {kind: StorageClass, provisioner: null}]
- [one of, {kind: StorageClass, reclaimPolicy: Recycle}]
- [one of, {kind: PersistentVolumeClaim, spec: {accessModes: [RWO]}}]
- ['serviceName: is an unknown field', {kind: Ingress, spec: {defaultBackend: {serviceName: a}}}]
- ['pathType: is missing', {kind: Ingress, spec: {rules: [{http: {paths: [{path: /, backend: {service: {name: a, port: {number: 1}}}}]}}]}}]
- [ok, {kind: Ingress, spec: {rules: [{host: '*.example.com'}]}}]
- [not a DNS name, {kind: Ingress, spec: {rules: [{host: 192.0.2.1}]}}]
- [must match, {kind: Ingress, spec: {rules: [{http: {paths: [{path: a, pathType: Prefix, backend: {service: {name: a, port: {number: 1}}}}]}}]}}]
- [at most 1000000000, {kind: PriorityClass, value: 2000000000}]
# CustomResourceDefinitions
- [ok, {kind: CustomResourceDefinition, status: {acceptedNames: {kind: '', plural: ''}, conditions: [], storedVersions: []}}]
- [must be named, {kind: CustomResourceDefinition, metadata: {name: wrong.example.org}}]
- [one of, {kind: CustomResourceDefinition, spec: {scope: cluster}}]
- ['version: is an unknown field', {kind: CustomResourceDefinition, spec: {version: v1}}]
- [api-approved, {kind: CustomResourceDefinition, spec: {group: own.k8s.io}}]
- [must contain a dot, {kind: CustomResourceDefinition, spec: {group: example}}]
- [preserveUnknownFields, {kind: CustomResourceDefinition, spec: {preserveUnknownFields: true}}]
- ['schema: is missing', {kind: CustomResourceDefinition, spec: {versions: [{name: v1, served: true, storage: true}]}}]
- [must be a number, {kind: CustomResourceDefinition, spec: {versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {a: {type: integer, minimum: a}}}}}]}}]
- [exactly one, {kind: CustomResourceDefinition, spec: {versions: [{name: v1, served: true, storage: false, schema: *empty}]}}]
- [has no type, {kind: CustomResourceDefinition, spec: {versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {a: {}}}}}]}}]
- [one of, {kind: CustomResourceDefinition, spec: {versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {a: {type: int}}}}}]}}]
- [requires `items`, {kind: CustomResourceDefinition, spec: {versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {a: {type: array}}}}}]}}]
- [$ref, {kind: CustomResourceDefinition, spec: {versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, $ref: '#/a'}}}]}}]
- ['descripton: is an unknown', {kind: CustomResourceDefinition, spec: {versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, descripton: a}}}]}}]
- [together with `properties`, {kind: CustomResourceDefinition, spec: {versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {a: {type: object, properties: {b: {type: string}}, additionalProperties: false}}}}}]}}]
- [uniqueItems, {kind: CustomResourceDefinition, spec: {versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {a: {type: array, items: {type: string}, uniqueItems: true}}}}}]}}]
- [must be a list, {kind: CustomResourceDefinition, spec: {versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {a: {type: string, required: true}}}}}]}}]
# Custom resources
- [ok, {kind: Widget, spec: {port: http, amount: 3, ratio: 1, word: abc, lower: A.b, other: x, address: 192.0.2.1, network: 192.0.2.1/24}}]
- [ok, {kind: Widget, spec: {port: 80, free: {a: {b: [c]}}, anything: [1, {a: b}], open: {a: 1}, either: {a: x}}}]
- [ok, {kind: Widget, spec: {inner: {apiVersion: v1, kind: Pod, metadata: {name: a}}, parts: [{name: a}, {name: a, side: right}]}}]
- [ok, {kind: Widget, spec: {note: (null)}}]
- [ok, {kind: Widget, spec: {mode: (null)}}]
- [is null, {kind: Widget, spec: {word: (null)}}, apply]
- [is null, {kind: Widget, spec: {tags: (null)}}, apply]
- [is null, {kind: Widget, spec: {either: (null)}}, apply]
- [is null, {kind: Widget, spec: {counts: {a: (null)}}}, apply]
- [must be a string, {kind: Widget, spec: {tags: [null]}}]
- ['phase: is missing', {kind: Widget, status: {}}, create]
- ['spec: is missing', {kind: Widget, spec: (null)}]
- ['size: is missing', {kind: Widget, spec: {size: null}}]
- [more than 0, {kind: Widget, spec: {size: 0}}]
- [must be an integer, {kind: Widget, spec: {size: 1.5}}]
- [one of, {kind: Widget, spec: {mode: quick}}]
- [at most 3 characters, {kind: Widget, spec: {note: long}}]
- [must match, {kind: Widget, spec: {word: a1}}]
- [must match, {kind: Widget, spec: {amount: '3'}}]
- [an integer or a string, {kind: Widget, spec: {port: true}}]
- [not an IPv4 address, {kind: Widget, spec: {address: a}}]
- [not a network, {kind: Widget, spec: {network: 192.0.2.1}}]
- ['sise: is an unknown field', {kind: Widget, spec: {sise: 1}}]
- ['a: is an unknown field', {kind: Widget, spec: {free: {known: {a: b}}}}]
- [must be an integer, {kind: Widget, spec: {counts: {a: b}}}]
- [repeats, {kind: Widget, spec: {tags: [a, a]}}]
- [repeats, {kind: Widget, spec: {parts: [{name: a}, {name: a, side: left}]}}]
- [alternatives, {kind: Widget, spec: {either: {a: x, b: x}}}]
- [does not serve, {kind: Widget, apiVersion: example.com/v1alpha1}]
- [does not serve, {kind: Widget, apiVersion: example.com/v2}]
- [Widget, {kind: widget, apiVersion: example.com/v1, metadata: *default}]
