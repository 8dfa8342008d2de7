# curbwise, Mosquitto and InfluxDB on one machine. Copy env.example to .env and fill it in first.
name: curbwise

x-common: &common
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

services:
  curbwise:
    <<: *common
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    init: true
    read_only: true
    cap_drop: [ALL]
    stop_grace_period: 60s
    depends_on: [mosquitto, influxdb]
    env_file:
      - path: signs.env  # such as CURBWISE_SITES__MAIN__SIGNS__GANTRY__COMMUNITY
        required: false
    environment:
      CURBWISE_MQTT__HOST: mosquitto
      CURBWISE_MQTT__PORT: "1883"
      CURBWISE_MQTT__USERNAME: curbwise
      CURBWISE_MQTT__PASSWORD: ${MQTT_CURBWISE_PASSWORD:?set it in .env}
      CURBWISE_INFLUX__URL: http://influxdb:8086
      CURBWISE_INFLUX__USERNAME: curbwise
      CURBWISE_INFLUX__PASSWORD: ${INFLUX_CURBWISE_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:8080:8080"]
    tmpfs: [/tmp]
    volumes:
      - type: bind
        source: ./curbwise.toml
        target: /etc/curbwise/curbwise.toml
        read_only: true
        bind:
          create_host_path: false
      - data:/var/lib/curbwise
      - cache:/var/cache/curbwise

  mosquitto:
    <<: *common
    image: eclipse-mosquitto:2.0
    environment:
      CURBWISE_PASSWORD: ${MQTT_CURBWISE_PASSWORD:?set it in .env}
      DETECTORS_PASSWORD: ${MQTT_DETECTORS_PASSWORD:?set it in .env}
      FLIGHTS_PASSWORD: ${MQTT_FLIGHTS_PASSWORD:?set it in .env}
      SIGN_PASSWORD: ${MQTT_SIGN_PASSWORD:?set it in .env}
    command:
      - sh
      - -ec
      - |
        umask 077
        mkdir -p -m 0755 /etc/mosquitto
        cd /etc/mosquitto
        rm -f curbwise.passwords curbwise.acl
        cp /shipped/curbwise.acl .
        printf '%s:%s\n' curbwise "$$CURBWISE_PASSWORD" main-detectors "$$DETECTORS_PASSWORD" \
          flights "$$FLIGHTS_PASSWORD" main-sign "$$SIGN_PASSWORD" > curbwise.passwords
        mosquitto_passwd -U curbwise.passwords
        chown mosquitto:mosquitto curbwise.passwords curbwise.acl /var/lib/mosquitto
        exec mosquitto -c /shipped/mosquitto.conf
    ports: ["1883:1883"]
    volumes:
      - ./mosquitto:/shipped:ro
      - mosquitto:/var/lib/mosquitto

  influxdb:
    <<: *common
    image: influxdb:1.8
    environment:
      INFLUXDB_DB: curbwise
      INFLUXDB_HTTP_AUTH_ENABLED: "true"
      INFLUXDB_REPORTING_DISABLED: "true"
      INFLUXDB_ADMIN_USER: admin
      INFLUXDB_ADMIN_PASSWORD: ${INFLUX_ADMIN_PASSWORD:?set it in .env}
      INFLUXDB_USER: curbwise
      INFLUXDB_USER_PASSWORD: ${INFLUX_CURBWISE_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:8086:8086"]
    volumes:
      - influxdb:/var/lib/influxdb

volumes:
  data:
  cache:
  mosquitto:
  influxdb:
