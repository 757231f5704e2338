import json, os, sqlite3, urllib.error, urllib.request

def changes(cursor):
    request = urllib.request.Request(
        f"{os.environ['URL']}/v1/counters/blog/changes?cursor={cursor}",
        headers={"Authorization": f"Bearer {os.environ['KEY']}"})
    with urllib.request.urlopen(request, timeout=30) as reply:
        return json.load(reply)

db = sqlite3.connect("site.db")
db.execute("CREATE TABLE IF NOT EXISTS headcount_feed (cursor)")
# Only a row that this script has written is ever set back to zero.
db.execute("CREATE TABLE IF NOT EXISTS headcount_written (path PRIMARY KEY, gone)")
cursor, = db.execute("SELECT cursor FROM headcount_feed").fetchone() or ("",)
more = True
while more:
    try:
        page = changes(cursor)
    except urllib.error.HTTPError as error:
        if error.code != 410:
            raise  # The next run goes on from the same cursor.
        cursor = ""  # It is over a week old.
        continue
    with db:  # A page and its cursor are saved together, or not at all.
        if not cursor:  # A fresh start lists what exists, and no deletes.
            db.execute("UPDATE headcount_written SET gone = 1")
        for counter in page["counters"]:
            if counter["deleted"]:
                db.execute("UPDATE headcount_written SET gone = 1 WHERE path = :key", counter)
            elif db.execute("UPDATE posts SET views = :total WHERE path = :key", counter).rowcount:
                db.execute("REPLACE INTO headcount_written VALUES (:key, 0)", counter)
        if not page["more"]:
            db.execute("UPDATE posts SET views = 0 WHERE path IN (SELECT path FROM headcount_written WHERE gone)")
            db.execute("DELETE FROM headcount_written WHERE gone")
        db.execute("DELETE FROM headcount_feed")
        db.execute("INSERT INTO headcount_feed VALUES (?)", (page["cursor"],))
    cursor, more = page["cursor"], page["more"]
