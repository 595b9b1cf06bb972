# The Service has the ports that any unit has open, and the placeholder only when there is none.
version: 1
steps:
  - juju deploy webapp -n 2 && juju deploy gateway && juju expose webapp
  - juju exec --application webapp -- open-port 80
  - juju exec --unit webapp/1 'open-port 53/udp; open-port 443'
  - settle
  - expect service/webapp '.spec.ports[*].name=juju-443-tcp juju-53-udp juju-80-tcp'
  - juju scale-application webapp 1
  - settle
  - expect service/webapp '.spec.ports[*].port=80'
  - kubectl delete service webapp
  - settle
  - expect service/webapp '.spec.ports[*].port=80'
  - juju exec --unit webapp/leader close-port 80/tcp
  - juju exec --unit gateway/0 open-port 9000
  - settle
  - expect service/webapp '.spec.ports[*].port=65535'
  - expect service/gateway .spec.type=LoadBalancer
  - expect service/gateway '.spec.ports[-1:].port=9000'
  - juju exec --unit webapp/0 hostname
  - expect refused
