# Copies the S3 object or prefix $2 to $3. rclone takes a prefix that is not there for an empty folder.
fetch() {
  need=$1 from=$2 to=$3
  shift 3
  echo "tao-compile: fetching s3://$from"
  rclone copyto "$@" ":s3:$from" "$to" || [ $? = 3 ]
  if [ ! -e "$to" ]; then
    echo "tao-compile: there is nothing at s3://$from" >&2
    [ "$need" = optional ]
  fi
}
