# What the extensions of Charmcraft 4.4 add to a charmcraft.yaml. {container} and {image} are filled in.
every:
  assumes: [k8s-api]
  containers: {"{container}": {resource: "{image}"}}
  resources: {"{image}": {type: oci-image}}
  peers: {secret-storage: {interface: secret-storage}}
  requires:
    logging: {interface: loki_push_api}
    ingress: {interface: ingress, limit: 1}
  provides:
    metrics-endpoint: {interface: prometheus_scrape}
    grafana-dashboard: {interface: grafana_dashboard}
  actions: {rotate-secret-key: {description: Replace the secret key.}}
  charm-libs:
    - {lib: traefik_k8s.ingress, version: "2"}
    - {lib: observability_libs.juju_topology, version: "0"}
    - {lib: grafana_k8s.grafana_dashboard, version: "0"}
    - {lib: loki_k8s.loki_push_api, version: "1"}
    - {lib: data_platform_libs.data_interfaces, version: "0"}
    - {lib: prometheus_k8s.prometheus_scrape, version: "0"}
    - {lib: redis_k8s.redis, version: "0"}
    - {lib: data_platform_libs.s3, version: "0"}
    - {lib: saml_integrator.saml, version: "0"}
    - {lib: tempo_coordinator_k8s.tracing, version: "0"}
    - {lib: smtp_integrator.smtp, version: "0"}
    - {lib: openfga_k8s.openfga, version: "1"}
    - {lib: hydra.oauth, version: "0"}
    - {lib: squid_forward_proxy.http_proxy, version: "0"}

before-26.04:
  parts: {charm: {plugin: charm, source: .}}
from-26.04:
  parts: {charm: {plugin: uv, source: ., uv-groups: [charmlibs-pydeps]}}

options:
  gunicorn: &gunicorn
    webserver-keepalive: {type: int}
    webserver-threads: {type: int}
    webserver-timeout: {type: int}
    webserver-workers: {type: int}
    webserver-worker-class: {type: string}
  app: &app
    metrics-port: {type: int, default: 8080}
    metrics-path: {type: string, default: /metrics}
    app-secret-key: {type: string}
    app-secret-key-id: {type: secret}
  port: &port
    app-port: {type: int, default: 8080}
  # Each required endpoint with the interface oauth gets these.
  oauth: &oauth
    "{endpoint}-redirect-path": {type: string, default: /callback}
    "{endpoint}-scopes": {type: string, default: openid profile email}

# The container is named app, and before 26.04 as old-container says.
extensions:
  django-framework:
    old-container: django-app
    oauth: *oauth
    adds:
      actions:
        create-superuser:
          description: Add an administrator.
          params: {username: {type: string}, email: {type: string}}
          required: [username, email]
      config:
        options:
          <<: *gunicorn
          django-debug: {type: boolean, default: false}
          django-secret-key: {type: string}
          django-secret-key-id: {type: secret}
          django-allowed-hosts: {type: string}
  expressjs-framework: &plain
    oauth: *oauth
    adds: {config: {options: {<<: [*port, *app]}}}
  fastapi-framework:
    oauth: *oauth
    adds:
      config:
        options:
          <<: *app
          webserver-workers: {type: int, default: 1}
          webserver-port: {type: int, default: 8080}
          webserver-log-level: {type: string, default: info}
  flask-framework:
    old-container: flask-app
    oauth: *oauth
    adds:
      config:
        options:
          <<: *gunicorn
          flask-application-root: {type: string}
          flask-debug: {type: boolean}
          flask-env: {type: string}
          flask-permanent-session-lifetime: {type: int}
          flask-preferred-url-scheme: {type: string, default: HTTPS}
          flask-secret-key: {type: string}
          flask-secret-key-id: {type: secret}
          flask-session-cookie-secure: {type: boolean}
  go-framework: *plain
  spring-boot-framework:
    oauth:
      <<: *oauth
      "{endpoint}-redirect-path": {type: string, default: "/login/oauth2/code/{endpoint}"}
      "{endpoint}-user-name-attribute": {type: string, default: sub}
    adds:
      config:
        options:
          <<: [*port, *app]
          app-profiles: {type: string}
          metrics-path: {type: string, default: /actuator/prometheus}
