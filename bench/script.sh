set -euo pipefail

log() {
  echo "$(date -u +%FT%TZ) $*"
}

retry() {
  attempt=1
  until "$@"; do
    if [ "$attempt" -ge 5 ]; then
      log "giving up on $1 after $attempt attempts"
      return 1
    fi
    log "$1 failed, trying again"
    sleep $((attempt * 2))
    attempt=$((attempt + 1))
  done
}

cleanup() {
  rm -rf /scratch/work
}
trap cleanup EXIT

mkdir -p /scratch/work
log "waiting for the database at $DB_HOST:$DB_PORT"
waited=0
while true; do
  if pg_isready -q -h "$DB_HOST" -p "$DB_PORT"; then
    break
  fi
  waited=$((waited + 1))
  if [ "$waited" -gt 120 ]; then
    log "the database did not come up"
    exit 1
  fi
  sleep 1
done

export PGPASSWORD="$DB_PASSWORD"
stamp=$(date +%Y%m%d-%H%M%S)
for schema in orders invoices customers catalog; do
  log "saving $schema before the migration"
  pg_dump -h "$DB_HOST" -U "$DB_USER" --schema="$schema" shop | gzip > "/scratch/work/$schema-$stamp.sql.gz"
  size=$(wc -c < "/scratch/work/$schema-$stamp.sql.gz")
  if [ "$size" -lt 100 ]; then
    log "the dump of $schema is suspiciously small: $size bytes"
    exit 1
  fi
  retry aws s3 cp "/scratch/work/$schema-$stamp.sql.gz" "s3://shop-backups/before-migration/$stamp/"
done

pending=$(./manage.py showmigrations --plan | grep -c '\[ \]' || true)
case "$pending" in
  0)
    log "nothing to migrate"
    ;;
  *)
    log "applying $pending migrations"
    ./manage.py migrate --noinput 2>&1 | tee /scratch/work/migrate.log
    ./manage.py check --deploy --fail-level ERROR
    ;;
esac

# Fresh statistics keep the first queries after a release from choosing a bad plan.
for table in orders.order orders.line invoices.invoice customers.address; do
  psql -h "$DB_HOST" -U "$DB_USER" -d shop -v ON_ERROR_STOP=1 -c "ANALYZE $table"
done

if [ -n "${NOTIFY_URL:-}" ]; then
  retry curl -fsS -X POST -H 'Content-Type: application/json' -d "{\"migrated\": $pending}" "$NOTIFY_URL"
fi
log "done, with $pending migrations applied"
