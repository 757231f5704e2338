AWSTemplateFormatVersion: "2010-09-09"
Description: Headcount's alarms and dashboard

Parameters:
  AlarmEmail: {Type: String, Description: "An address to subscribe, or empty."}
  ApiId: {Type: String}
  RateLimit: {Type: Number}
  TableName: {Type: String}
  CacheName: {Type: String, Description: Empty unless the stack made the cache.}
  LogGroup: {Type: String}
  VisitFunction: {Type: String, Description: Empty in a deployment of polls only.}
  FlushFunction: {Type: String}
  VoteFunction: {Type: String}
  AdminFunction: {Type: String}
  NotifyFunction: {Type: String, Description: Empty in a deployment with no webhook.}
  WakeFunction: {Type: String, Description: Empty in a deployment that wakes no instances.}
  CacheMaxGigabytes: {Type: Number}

Conditions:
  HasEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  HasCounters: !Not [!Equals [!Ref VisitFunction, ""]]
  HasCache: !Not [!Equals [!Ref CacheName, ""]]
  HasWebhook: !Not [!Equals [!Ref NotifyFunction, ""]]
  HasWake: !Not [!Equals [!Ref WakeFunction, ""]]

Resources:
  Topic:
    Type: AWS::SNS::Topic

  Email:
    Type: AWS::SNS::Subscription
    Condition: HasEmail
    Properties:
      TopicArn: !Ref Topic
      Protocol: email
      Endpoint: !Ref AlarmEmail

  FlushLag:
    Type: AWS::CloudWatch::Alarm
    Condition: HasCounters
    Properties:
      AlarmDescription: Visits wait more than two minutes to be stored. Look for table throttles, or raise FlushMemory.
      Namespace: Headcount
      MetricName: FlushLag
      Dimensions: [{Name: Table, Value: !Ref TableName}]
      Statistic: Maximum
      Period: 60
      EvaluationPeriods: 5
      DatapointsToAlarm: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 120
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  # A flush that does not run reports nothing, so silence is the signal.
  FlushStopped:
    Type: AWS::CloudWatch::Alarm
    Condition: HasCounters
    Properties:
      AlarmDescription: No flush has finished for five minutes, so new visits are only in the cache. Search the logs for "flush failed" and "cannot start".
      Namespace: Headcount
      MetricName: FlushesCompleted
      Dimensions: [{Name: Table, Value: !Ref TableName}]
      Statistic: Sum
      Period: 60
      EvaluationPeriods: 5
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching
      AlarmActions: [!Ref Topic]
      OKActions: [!Ref Topic]

  Repairs:
    Type: AWS::CloudWatch::Alarm
    Condition: HasCounters
    Properties:
      AlarmDescription: The cache had forgotten visits, as after a failover. Counters were raised to their stored totals, and some visits may be missing.
      Namespace: Headcount
      MetricName: Repairs
      Dimensions: [{Name: Table, Value: !Ref TableName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  # Every run of flush reports, with or without counters, so silence means that it does not run or cannot read the table.
  TasksLate:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Work such as freeing an expired hold has been due for over 90 seconds, or flush is not reporting. Search the logs for "a task will go on later". Look for table throttles, or raise FlushMemory.
      Namespace: Headcount
      MetricName: TaskLag
      Dimensions: [{Name: Table, Value: !Ref TableName}]
      Statistic: Maximum
      Period: 60
      EvaluationPeriods: 5
      DatapointsToAlarm: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 90
      TreatMissingData: breaching
      AlarmActions: [!Ref Topic]
      OKActions: [!Ref Topic]

  WakeFailed:
    Type: AWS::CloudWatch::Alarm
    Condition: HasWake
    Properties:
      AlarmDescription: The wake function failed, so a poll may open on cold instances. Search the logs for "cannot read", "cannot invoke" and "cannot start".
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref WakeFunction}]
      Statistic: Sum
      Period: 60
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  # Each scheduled run reports, so silence means that notify does not run or cannot read the table.
  EventsWaiting:
    Type: AWS::CloudWatch::Alarm
    Condition: HasWebhook
    Properties:
      AlarmDescription: An event has waited more than ten minutes for the webhook, or notify is not reporting. Events are given up after three days. Search the logs for "webhook tries failed".
      Namespace: Headcount
      MetricName: EventWait
      Dimensions: [{Name: Table, Value: !Ref TableName}]
      Statistic: Maximum
      Period: 60
      EvaluationPeriods: 5
      ComparisonOperator: GreaterThanThreshold
      Threshold: 600
      TreatMissingData: breaching
      AlarmActions: [!Ref Topic]
      OKActions: [!Ref Topic]

  EventsKept:
    Type: AWS::CloudWatch::Alarm
    Condition: HasWebhook
    Properties:
      AlarmDescription: Some events failed for three days, and were given up. They are kept until you run `headcount events resend` or `headcount events discard`.
      Namespace: Headcount
      MetricName: EventsKept
      Dimensions: [{Name: Table, Value: !Ref TableName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: ignore
      AlarmActions: [!Ref Topic]
      OKActions: [!Ref Topic]

  ServerErrors:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The API answered 5xx five times in five minutes. Search the logs for "request failed" and "cannot start".
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{Name: ApiId, Value: !Ref ApiId}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 5
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  # An HTTP API has no metric for its own 429s.
  NearRateLimit:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A minute's traffic averaged over 80% of RateLimit, so the gateway may be answering 429. Raise RateLimit and BurstLimit.
      Metrics:
        - {Id: share, Expression: !Sub "requests / 60 / ${RateLimit}"}
        - Id: requests
          ReturnData: false
          MetricStat: {Stat: Sum, Period: 60, Metric: {Namespace: AWS/ApiGateway, MetricName: Count, Dimensions: [{Name: ApiId, Value: !Ref ApiId}]}}
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0.8
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  FunctionThrottles:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Lambda refused to run a function. Raise the account's quota of concurrent executions.
      Metrics:
        - {Id: throttles, Expression: "SUM(METRICS())"}
        - !If
          - HasWebhook
          - Id: notify
            ReturnData: false
            MetricStat: {Stat: Sum, Period: 60, Metric: {Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref NotifyFunction}]}}
          - !Ref AWS::NoValue
        - !If
          - HasWake
          - Id: wake
            ReturnData: false
            MetricStat: {Stat: Sum, Period: 60, Metric: {Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref WakeFunction}]}}
          - !Ref AWS::NoValue
        - !If
          - HasCounters
          - Id: visit
            ReturnData: false
            MetricStat: {Stat: Sum, Period: 60, Metric: {Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref VisitFunction}]}}
          - !Ref AWS::NoValue
        - Id: flush
          ReturnData: false
          MetricStat: {Stat: Sum, Period: 60, Metric: {Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref FlushFunction}]}}
        - Id: vote
          ReturnData: false
          MetricStat: {Stat: Sum, Period: 60, Metric: {Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref VoteFunction}]}}
        - Id: admin
          ReturnData: false
          MetricStat: {Stat: Sum, Period: 60, Metric: {Namespace: AWS/Lambda, MetricName: Throttles, Dimensions: [{Name: FunctionName, Value: !Ref AdminFunction}]}}
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  # The functions wait out a short spell, so one minute of it is no alarm.
  TableThrottles:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: DynamoDB throttled the table or its index in three minutes of five. Raise TableWarmReads, TableWarmWrites or IndexWarmWrites.
      Metrics:
        - {Id: throttles, Expression: "SUM([reads, writes, ranking])"}
        - Id: reads
          ReturnData: false
          MetricStat: {Stat: Sum, Period: 60, Metric: {Namespace: AWS/DynamoDB, MetricName: ReadThrottleEvents, Dimensions: [{Name: TableName, Value: !Ref TableName}]}}
        - Id: writes
          ReturnData: false
          MetricStat: {Stat: Sum, Period: 60, Metric: {Namespace: AWS/DynamoDB, MetricName: WriteThrottleEvents, Dimensions: [{Name: TableName, Value: !Ref TableName}]}}
        - Id: ranking
          ReturnData: false
          MetricStat:
            Stat: Sum
            Period: 60
            Metric:
              Namespace: AWS/DynamoDB
              MetricName: WriteThrottleEvents
              Dimensions: [{Name: TableName, Value: !Ref TableName}, {Name: GlobalSecondaryIndexName, Value: by-ranking}]
      EvaluationPeriods: 5
      DatapointsToAlarm: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  CacheThrottles:
    Type: AWS::CloudWatch::Alarm
    Condition: HasCache
    Properties:
      AlarmDescription: The cache refused commands, because traffic grew faster than it scales or one counter is too hot.
      Namespace: AWS/ElastiCache
      MetricName: ThrottledCmds
      Dimensions: [{Name: clusterId, Value: !Ref CacheName}]
      Statistic: Sum
      Period: 60
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  CacheFull:
    Type: AWS::CloudWatch::Alarm
    Condition: HasCache
    Properties:
      AlarmDescription: The cache holds over 80% of CacheMaxGigabytes. At the limit it forgets visitors and idempotency keys early. Raise it, or lower VisitorsPerDay.
      Metrics:
        - {Id: share, Expression: !Sub "bytes / 1000000000 / ${CacheMaxGigabytes}"}
        - Id: bytes
          ReturnData: false
          MetricStat: {Stat: Maximum, Period: 300, Metric: {Namespace: AWS/ElastiCache, MetricName: BytesUsedForCache, Dimensions: [{Name: clusterId, Value: !Ref CacheName}]}}
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0.8
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardBody: !Join
        - ""
        - - !Sub |
            {"widgets": [
              {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Requests", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
                ["AWS/ApiGateway", "Count", "ApiId", "${ApiId}"],
                ["AWS/ApiGateway", "4xx", "ApiId", "${ApiId}"],
                ["AWS/ApiGateway", "5xx", "ApiId", "${ApiId}"]]}},
              {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Latency", "region": "${AWS::Region}", "period": 60, "metrics": [
                ["AWS/ApiGateway", "Latency", "ApiId", "${ApiId}", {"stat": "p50"}],
                ["AWS/ApiGateway", "Latency", "ApiId", "${ApiId}", {"stat": "p99"}]]}},
              {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Lambda, whole account", "region": "${AWS::Region}", "period": 60, "metrics": [
                ["AWS/Lambda", "ConcurrentExecutions", {"stat": "Maximum"}],
                ["AWS/Lambda", "Throttles", {"stat": "Sum"}]]}},
              {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Task lag", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
                ["Headcount", "TaskLag", "Table", "${TableName}"]]}},
              {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Table units", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
                ["AWS/DynamoDB", "ConsumedReadCapacityUnits", "TableName", "${TableName}"],
                ["AWS/DynamoDB", "ConsumedWriteCapacityUnits", "TableName", "${TableName}"]]}},
              {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Table contention", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
                ["AWS/DynamoDB", "TransactionConflict", "TableName", "${TableName}"],
                ["AWS/DynamoDB", "ReadThrottleEvents", "TableName", "${TableName}"],
                ["AWS/DynamoDB", "WriteThrottleEvents", "TableName", "${TableName}"]]}},
          - !If
            - HasCounters
            - !Sub |
              {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Flush lag", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
                ["Headcount", "FlushLag", "Table", "${TableName}"]]}},
              {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Flushes", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
                ["Headcount", "CountersStored", "Table", "${TableName}"],
                ["Headcount", "FlushesCompleted", "Table", "${TableName}", {"yAxis": "right"}],
                ["Headcount", "Repairs", "Table", "${TableName}", {"yAxis": "right"}]]}},
              {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Limits on anonymous callers", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
                ["Headcount", "LimitsReached", "Table", "${TableName}"]]}},
            - ""
          - !If
            - HasWebhook
            - !Sub |
              {"type": "metric", "width": 24, "height": 6, "properties": {"title": "Webhook", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
                ["Headcount", "EventsPending", "Table", "${TableName}"],
                ["Headcount", "EventsGivenUp", "Table", "${TableName}"],
                ["Headcount", "EventsKept", "Table", "${TableName}"],
                ["Headcount", "EventWait", "Table", "${TableName}", {"yAxis": "right"}]]}},
            - ""
          - !If
            - HasCache
            - !Sub |
              {"type": "metric", "width": 24, "height": 6, "properties": {"title": "Cache", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
                ["AWS/ElastiCache", "ElastiCacheProcessingUnits", "clusterId", "${CacheName}"],
                ["AWS/ElastiCache", "ThrottledCmds", "clusterId", "${CacheName}"],
                ["AWS/ElastiCache", "BytesUsedForCache", "clusterId", "${CacheName}", {"stat": "Maximum", "yAxis": "right"}]]}},
            - ""
          - !Sub |
            {"type": "log", "width": 24, "height": 8, "properties": {"title": "Warnings and errors", "region": "${AWS::Region}", "view": "table",
              "query": "SOURCE '${LogGroup}' | filter level in ['WARN', 'ERROR'] | fields @timestamp, msg, route, request_id, error | sort @timestamp desc | limit 50"}}]}

Outputs:
  TopicArn:
    Value: !Ref Topic
  DashboardName:
    Value: !Ref Dashboard
