# Copies the S3 object or prefix $1 to $2. rclone takes a prefix that is not there for an empty folder.
fetch() {
  echo "tao-compile: fetching s3://$1"
  rclone copyto ":s3:$1" "$2" || [ $? = 3 ]
  if [ ! -e "$2" ]; then
    echo "tao-compile: there is nothing at s3://$1" >&2
    [ "$3" = optional ]
  fi
}
