# The configuration of heisen.service; see /usr/share/doc/heisen/. After a change: systemctl reload heisen
# Everyone can read this file. Secrets go in /etc/heisen/secrets.env (mode 600), and are named here by their variable.
database: /var/lib/heisen/heisen.db
cache: /var/cache/heisen

# A local pool would run tests as the daemon's user, beside its database and secrets. Use heisen-worker.service.
pools: {}

# Other machines need TLS, and a restart:
# listen: 0.0.0.0:7337
# tls: {certificate: fullchain.pem, key: key.pem}

# `heisen init`, in a checkout of your project, writes a section `projects` to put here.
