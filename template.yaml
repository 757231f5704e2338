AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Headcount, exact visit counters and first-come polls

Metadata:
  cfn-lint:
    config:
      # `sam deploy` uploads the nested templates that are named by path.
      ignore_checks: [W3002]

# `sam deploy --guided` asks for these in order, and every default is usable.
Parameters:
  PollsOnly:
    Description: Deploy polls without counters, and so without a cache or a VPC.
    Type: String
    Default: "false"
    AllowedValues: ["false", "true"]
  PublicGroups:
    Description: Comma-separated counter groups that anyone may visit and read.
    Type: String
    Default: ""
    AllowedPattern: '^([A-Za-z0-9][A-Za-z0-9_.-]{0,63}(, ?[A-Za-z0-9][A-Za-z0-9_.-]{0,63})*)?$'
    ConstraintDescription: must list groups such as blog,docs
  AllowedOrigins:
    Description: Comma-separated origins whose pages may call the API, or *.
    Type: String
    Default: ""
    AllowedPattern: '^(\*|https?://[A-Za-z0-9.-]+(:[0-9]+)?/?(, ?https?://[A-Za-z0-9.-]+(:[0-9]+)?/?)*)?$'
    ConstraintDescription: must list origins such as https://example.com, or be *
  TimeZone:
    Description: The IANA zone in which a counter's day ends.
    Type: String
    Default: UTC
    AllowedPattern: '^(UTC|[A-Z][A-Za-z]+(/[A-Z][A-Za-z0-9_+-]*){1,2})$'
    ConstraintDescription: must be UTC, or an IANA zone such as Asia/Seoul
  AlarmEmail:
    Description: An address to subscribe to the alarms.
    Type: String
    Default: ""
    AllowedPattern: '^([^@ ]+@[^@ ]+)?$'
    ConstraintDescription: must be one email address
  NewKeysPerDay:
    Description: How many counters anonymous callers may add to a group in a day.
    Type: Number
    Default: 50000
    MinValue: 0
  VisitorsPerDay:
    Description: How many anonymous visitors a group remembers in a day.
    Type: Number
    Default: 1000000
    MinValue: 0
  ColdReadsPerMinute:
    Description: How many items anonymous callers may make a group read from the table in a minute.
    Type: Number
    Default: 60000
    MinValue: 0
  StrictOrigins:
    Description: Leave an anonymous visit uncounted unless its Origin is in AllowedOrigins.
    Type: String
    Default: "false"
    AllowedValues: ["false", "true"]
  TrustedProxies:
    Description: The proxies in front of the gateway, as comma-separated CIDRs or as their number, such as 1 for CloudFront.
    Type: String
    Default: ""
    AllowedPattern: '^([0-9]+|[0-9A-Fa-f:.]+/[0-9]+(, ?[0-9A-Fa-f:.]+/[0-9]+)*)?$'
    ConstraintDescription: must list CIDRs such as 203.0.113.0/24, or be a number
  WebhookUrl:
    Description: An endpoint of yours on the internet that hears of ballots in polls with notify.
    Type: String
    Default: ""
    AllowedPattern: '^(https?://[A-Za-z0-9][A-Za-z0-9.-]*(:[0-9]+)?([/?][^ ]*)?)?$'
    ConstraintDescription: must look like https://example.com/hooks/headcount, with no password
  RateLimit:
    Description: Requests a second that the gateway lets through to each route, but for those of ReadRateLimit. Casts are a route of their own.
    Type: Number
    Default: 2000
    MinValue: 1
  BurstLimit:
    Description: Requests that the gateway lets through to each route at once. Some regions allow no more than 1250.
    Type: Number
    Default: 1250
    MinValue: 1
  ReadRateLimit:
    Description: Requests a second that the gateway lets through to each route that open voting pages read. Keep it below RateLimit.
    Type: Number
    Default: 1000
    MinValue: 1
  ReadBurstLimit:
    Description: Requests that the gateway lets through to each of those routes at once. Each takes an instance from the casts.
    Type: Number
    Default: 100
    MinValue: 1
  WakeInstances:
    Description: How many instances of the vote function are started shortly before any poll's opens_at, up to half of the account's concurrency. 0 leaves the wake function out.
    Type: Number
    Default: 200
    MinValue: 0
    MaxValue: 1000
  FlushMemory:
    Description: Megabytes for the flush function, whose share of a processor grows with them.
    Type: Number
    Default: 256
    MinValue: 128
    MaxValue: 10240
  IdleFlushSeconds:
    Description: How long the first visits after a quiet spell may wait for a flush. At 30, an idle flush function is billed for waiting.
    Type: Number
    Default: 60
    AllowedValues: [30, 60]
  LogRetentionDays:
    Description: How long logs are kept.
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 180, 365, 731, 1827, 3653]

  TableWarmReads:
    Description: Read units a second that the stack's table must be ready for, from 12000 up, or 0 to leave it. A rise is billed and cannot be undone, and a figure below what the table has reached fails the deploy.
    Type: String
    Default: "0"
    AllowedPattern: '^(0|1[2-9][0-9]{3}|[2-9][0-9]{4}|[1-9][0-9]{5,})$'
    ConstraintDescription: must be 0, or a whole number from 12000 up
  TableWarmWrites:
    Description: The same for write units, from 4000 up.
    Type: String
    Default: "0"
    AllowedPattern: '^(0|[4-9][0-9]{3}|[1-9][0-9]{4,})$'
    ConstraintDescription: must be 0, or a whole number from 4000 up
  IndexWarmWrites:
    Description: The same for write units of the index that ranks counters. Polls do not write to it.
    Type: String
    Default: "0"
    AllowedPattern: '^(0|[4-9][0-9]{3}|[1-9][0-9]{4,})$'
    ConstraintDescription: must be 0, or a whole number from 4000 up
  CacheMaxGigabytes:
    Description: The most that the stack's cache may store, and so be billed for.
    Type: Number
    Default: 5
    MinValue: 1
    MaxValue: 5000
  CacheMinEcpu:
    Description: ECPUs a second that the stack's cache must be ready for, from 1000 up, or 0 for no minimum. They are billed whether used or not.
    Type: String
    Default: "0"
    AllowedPattern: '^(0|[1-9][0-9]{3,7})$'
    ConstraintDescription: must be 0, or a whole number from 1000 up

  DomainName:
    Description: A custom domain for the API, such as counts.example.com.
    Type: String
    Default: ""
    AllowedPattern: '^[a-z0-9.-]*$'
  CertificateArn:
    Description: An ACM certificate for DomainName, in the stack's region.
    Type: String
    Default: ""
  HostedZoneId:
    Description: A Route 53 zone in which to add the record for DomainName.
    Type: String
    Default: ""

  VpcId:
    Description: An existing VPC to use instead of making one.
    Type: String
    Default: ""
    AllowedPattern: '^(vpc-[0-9a-f]+)?$'
  SubnetIds:
    Description: Two or three comma-separated subnets of VpcId, in different zones, with a route to DynamoDB.
    Type: String
    Default: ""
    AllowedPattern: '^(subnet-[0-9a-f]+(,subnet-[0-9a-f]+){1,2})?$'
    ConstraintDescription: must be two or three subnet ids, with commas and no spaces
  CacheName:
    Description: An existing Serverless cache or replication group in VpcId. Without a URL, the functions look it up, and need a route to the ElastiCache API.
    Type: String
    Default: ""
    AllowedPattern: '^([a-z][a-z0-9-]*)?$'
    ConstraintDescription: must be a cache's name, in lower case
  CacheUrl:
    Description: The endpoint of an existing cache in VpcId, such as rediss://host:6379.
    Type: String
    Default: ""
    AllowedPattern: '^(rediss?://[^@ ]+)?$'
    ConstraintDescription: must look like rediss://host:6379; a URL with a password belongs in the secret that CacheUrlSecret names
  CacheUrlSecret:
    Description: Instead of CacheUrl, the name or ARN of a secret whose whole value is the URL, password included.
    Type: String
    Default: ""
  CacheCluster:
    Description: Whether the cache at that URL is in cluster mode, as a Serverless one always is.
    Type: String
    Default: "true"
    AllowedValues: ["true", "false"]
  CacheUser:
    Description: The IAM user of the cache in CacheName, if it has one.
    Type: String
    Default: ""
    AllowedPattern: '^([a-z][a-z0-9-]*)?$'
  CacheSecurityGroupId:
    Description: The existing cache's security group, to be opened to the functions on ports 6379 and 6380.
    Type: String
    Default: ""
    AllowedPattern: '^(sg-[0-9a-f]+)?$'
  TableName:
    Description: An existing table, such as a restored one, to use instead of making one.
    Type: String
    Default: ""
    AllowedPattern: '^([A-Za-z0-9_.-]{3,255})?$'

  ApiKeyVersion:
    Description: During a rotation, the version id of the API key. Otherwise empty, which means AWSCURRENT.
    Type: String
    Default: ""
    AllowedPattern: '^([A-Za-z0-9-]{32,64})?$'
  ApiKeyPreviousVersion:
    Description: During a rotation, a second version of the API key to accept.
    Type: String
    Default: ""
    AllowedPattern: '^([A-Za-z0-9-]{32,64})?$'
  VoterSecretVersion:
    Description: During a rotation, the version id of the secret that signs voter tokens. Otherwise empty, which means AWSCURRENT.
    Type: String
    Default: ""
    AllowedPattern: '^([A-Za-z0-9-]{32,64})?$'
  VoterSecretPreviousVersion:
    Description: During a rotation, a second version of the voter secret to accept.
    Type: String
    Default: ""
    AllowedPattern: '^([A-Za-z0-9-]{32,64})?$'
  WebhookSecretVersion:
    Description: During a rotation, the version id of the secret that signs events. Otherwise empty, which means AWSCURRENT.
    Type: String
    Default: ""
    AllowedPattern: '^([A-Za-z0-9-]{32,64})?$'
  WebhookSecretPreviousVersion:
    Description: During a rotation, a second version of the webhook secret to sign with.
    Type: String
    Default: ""
    AllowedPattern: '^([A-Za-z0-9-]{32,64})?$'

Rules:
  DomainHasCertificate:
    RuleCondition: !Not [!Equals [!Ref DomainName, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref CertificateArn, ""]]
        AssertDescription: DomainName needs CertificateArn.
  VpcHasSubnets:
    Assertions:
      - Assert: !Or
          - !And [!Equals [!Ref VpcId, ""], !Equals [!Ref SubnetIds, ""]]
          - !And [!Not [!Equals [!Ref VpcId, ""]], !Not [!Equals [!Ref SubnetIds, ""]]]
        AssertDescription: Set both VpcId and SubnetIds, or neither.
  ExistingCacheHasVpc:
    RuleCondition: !Equals [!Ref VpcId, ""]
    Assertions:
      - Assert: !And [!Equals [!Ref CacheName, ""], !Equals [!Ref CacheUrl, ""], !Equals [!Ref CacheUrlSecret, ""], !Equals [!Ref CacheSecurityGroupId, ""]]
        AssertDescription: An existing cache needs the VpcId and SubnetIds from which it can be reached.
  CacheHasOneUrl:
    Assertions:
      - Assert: !Or [!Equals [!Ref CacheUrl, ""], !Equals [!Ref CacheUrlSecret, ""]]
        AssertDescription: Set CacheUrl or CacheUrlSecret, not both.
  CacheUserHasCacheName:
    RuleCondition: !Not [!Equals [!Ref CacheUser, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref CacheName, ""]]
        AssertDescription: CacheUser needs CacheName, which the IAM token is signed for.
  WarmTableIsTheStacks:
    RuleCondition: !Not [!Equals [!Ref TableName, ""]]
    Assertions:
      - Assert: !And [!Equals [!Ref TableWarmReads, "0"], !Equals [!Ref TableWarmWrites, "0"], !Equals [!Ref IndexWarmWrites, "0"]]
        AssertDescription: The stack cannot warm the table in TableName. Use aws dynamodb update-table.

Conditions:
  HasCounters: !Equals [!Ref PollsOnly, "false"]
  HasCacheUrlSecret: !Not [!Equals [!Ref CacheUrlSecret, ""]]
  HasNoCacheUrl: !And [!Equals [!Ref CacheUrl, ""], !Equals [!Ref CacheUrlSecret, ""]]
  MakesCache: !And [!Condition HasCounters, !Condition HasNoCacheUrl, !Equals [!Ref CacheName, ""]]
  LooksUpCache: !And [!Condition HasNoCacheUrl, !Not [!Equals [!Ref CacheName, ""]]]
  HasCacheUser: !Not [!Equals [!Ref CacheUser, ""]]
  # A rule already demands the certificate, but cfn-lint goes by the condition alone.
  HasDomain: !And [!Not [!Equals [!Ref DomainName, ""]], !Not [!Equals [!Ref CertificateArn, ""]]]
  HasHostedZone: !And [!Condition HasDomain, !Not [!Equals [!Ref HostedZoneId, ""]]]
  HasPreviousApiKey: !Not [!Equals [!Ref ApiKeyPreviousVersion, ""]]
  HasPreviousVoterSecret: !Not [!Equals [!Ref VoterSecretPreviousVersion, ""]]
  HasWebhook: !Not [!Equals [!Ref WebhookUrl, ""]]
  HasPreviousWebhookSecret: !And [!Condition HasWebhook, !Not [!Equals [!Ref WebhookSecretPreviousVersion, ""]]]
  HasWake: !Not [!Equals [!Ref WakeInstances, "0"]]
  HasStream: !And [!Condition HasWebhook, !Equals [!Ref TableName, ""]]

Globals:
  Function:
    Runtime: provided.al2023
    Architectures: [arm64]
    Handler: bootstrap
    MemorySize: 256
    # A request gives up after 25 seconds, and the gateway after 30.
    Timeout: 29
    LoggingConfig:
      LogGroup: !Ref Logs
      LogFormat: JSON
      ApplicationLogLevel: INFO
      # At INFO, Lambda itself writes lines for every request.
      SystemLogLevel: WARN
    Environment:
      Variables:
        HEADCOUNT_TABLE: !GetAtt Data.Outputs.TableName
        # The SDK ignores it while it is empty. `sam local` can set only what is declared.
        AWS_ENDPOINT_URL_DYNAMODB: ""

Resources:
  Network:
    Type: AWS::CloudFormation::Stack
    Condition: HasCounters
    Properties:
      TemplateURL: infra/stacks/network.yaml
      Parameters:
        VpcId: !Ref VpcId
        SubnetIds: !Ref SubnetIds
        CacheSecurityGroupId: !Ref CacheSecurityGroupId

  Data:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: infra/stacks/data.yaml
      Parameters:
        TableName: !Ref TableName
        CacheSubnetIds: !If [MakesCache, !GetAtt Network.Outputs.SubnetIds, ""]
        CacheSecurityGroupId: !If [MakesCache, !GetAtt Network.Outputs.CacheSecurityGroupId, ""]
        Stream: !If [HasStream, "true", "false"]
        TableWarmReads: !Ref TableWarmReads
        TableWarmWrites: !Ref TableWarmWrites
        IndexWarmWrites: !Ref IndexWarmWrites
        CacheMaxGigabytes: !Ref CacheMaxGigabytes
        CacheMinEcpu: !Ref CacheMinEcpu

  Alarms:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: infra/stacks/alarms.yaml
      Parameters:
        AlarmEmail: !Ref AlarmEmail
        ApiId: !Ref Api
        RateLimit: !Ref RateLimit
        TableName: !GetAtt Data.Outputs.TableName
        CacheName: !If [MakesCache, !GetAtt Data.Outputs.CacheName, ""]
        LogGroup: !Ref Logs
        VisitFunction: !If [HasCounters, !Ref VisitFunction, ""]
        FlushFunction: !Ref FlushFunction
        VoteFunction: !Ref VoteFunction
        AdminFunction: !Ref AdminFunction
        NotifyFunction: !If [HasWebhook, !Ref NotifyFunction, ""]
        WakeFunction: !If [HasWake, !Ref WakeFunction, ""]
        CacheMaxGigabytes: !Ref CacheMaxGigabytes

  # A function in the VPC has no route to Secrets Manager, so CloudFormation reads
  # these as it deploys. A change to GenerateSecretString would replace the value.
  ApiKey:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: !Sub The API key of ${AWS::StackName}
      GenerateSecretString: {PasswordLength: 48, ExcludePunctuation: true}

  VoterSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: !Sub The secret that signs the voter tokens of ${AWS::StackName}
      GenerateSecretString: {PasswordLength: 48, ExcludePunctuation: true}

  # Any 48 letters and digits are base64, so with whsec_ in front this is a Standard Webhooks secret of 36 bytes.
  WebhookSecret:
    Type: AWS::SecretsManager::Secret
    Condition: HasWebhook
    Properties:
      Description: !Sub The secret that signs the events of ${AWS::StackName}, less its prefix whsec_
      GenerateSecretString: {PasswordLength: 48, ExcludePunctuation: true}

  # One group for all functions, so that one search finds any request id.
  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  # CORS stays off here: the gateway's headers would replace the functions' own.
  Api:
    Type: AWS::Serverless::HttpApi
    Metadata:
      cfn-lint:
        config:
          # SAM wraps the visit function's routes in their condition twice.
          ignore_checks: [W1028]
    Properties:
      # The functions check credentials. Unless that choice is stated,
      # `sam deploy --guided` asks about each route, and stops at a bare Enter.
      Auth:
        EnableIamAuthorizer: false
      DefaultRouteSettings:
        ThrottlingRateLimit: !Ref RateLimit
        ThrottlingBurstLimit: !Ref BurstLimit
      # Reads are throttled first, because they use the same instances and the same table as the casts.
      RouteSettings:
        GET /v1/polls/{id}: {ThrottlingRateLimit: !Ref ReadRateLimit, ThrottlingBurstLimit: !Ref ReadBurstLimit}
        GET /v1/polls/{id}/ballot: {ThrottlingRateLimit: !Ref ReadRateLimit, ThrottlingBurstLimit: !Ref ReadBurstLimit}
        GET /v1/polls/{id}/best-times: {ThrottlingRateLimit: !Ref ReadRateLimit, ThrottlingBurstLimit: !Ref ReadBurstLimit}

  Domain:
    Type: AWS::ApiGatewayV2::DomainName
    Condition: HasDomain
    Properties:
      DomainName: !Ref DomainName
      DomainNameConfigurations:
        - {CertificateArn: !Ref CertificateArn, EndpointType: REGIONAL, SecurityPolicy: TLS_1_2}

  DomainMapping:
    Type: AWS::ApiGatewayV2::ApiMapping
    Condition: HasDomain
    Properties:
      ApiId: !Ref Api
      DomainName: !Ref Domain
      Stage: !Ref Api.Stage

  DomainRecord:
    Type: AWS::Route53::RecordSet
    Condition: HasHostedZone
    Properties:
      HostedZoneId: !Ref HostedZoneId
      Name: !Ref DomainName
      Type: A
      AliasTarget:
        DNSName: !GetAtt Domain.RegionalDomainName
        HostedZoneId: !GetAtt Domain.RegionalHostedZoneId

  CacheAccess:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasCounters
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - !If
            - MakesCache
            - Effect: Allow
              Action: [elasticache:Connect]
              Resource: [!GetAtt Data.Outputs.CacheArn, !GetAtt Data.Outputs.CacheUserArn]
            - !Ref AWS::NoValue
          # An existing cache's name does not say which kind it is.
          - !If
            - HasCacheUser
            - Effect: Allow
              Action: [elasticache:Connect]
              Resource:
                - !Sub arn:${AWS::Partition}:elasticache:${AWS::Region}:${AWS::AccountId}:serverlesscache:${CacheName}
                - !Sub arn:${AWS::Partition}:elasticache:${AWS::Region}:${AWS::AccountId}:replicationgroup:${CacheName}
                - !Sub arn:${AWS::Partition}:elasticache:${AWS::Region}:${AWS::AccountId}:user:${CacheUser}
            - !Ref AWS::NoValue
          - !If
            - LooksUpCache
            - Effect: Allow
              Action: [elasticache:DescribeServerlessCaches]
              Resource: [!Sub "arn:${AWS::Partition}:elasticache:${AWS::Region}:${AWS::AccountId}:serverlesscache:${CacheName}"]
            - !Ref AWS::NoValue
          - !If
            - LooksUpCache
            - Effect: Allow
              Action: [elasticache:DescribeReplicationGroups]
              Resource: [!Sub "arn:${AWS::Partition}:elasticache:${AWS::Region}:${AWS::AccountId}:replicationgroup:${CacheName}"]
            - !Ref AWS::NoValue
          # Lambda needs the role's EC2 actions to join the VPC. The code does
          # not, and only its calls carry this key.
          - Effect: Deny
            Action: ["ec2:*"]
            Resource: ["*"]
            Condition:
              ArnLike:
                lambda:SourceFunctionArn: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:*

  VisitFunction:
    Type: AWS::Serverless::Function
    Condition: HasCounters
    Metadata:
      BuildMethod: makefile
    Properties:
      Description: Counts visits, and reads counts
      CodeUri: .
      VpcConfig:
        SubnetIds: !Split [",", !GetAtt Network.Outputs.SubnetIds]
        SecurityGroupIds: [!GetAtt Network.Outputs.FunctionSecurityGroupId]
      Environment:
        Variables:
          HEADCOUNT_REDIS_URL: !If [MakesCache, !GetAtt Data.Outputs.CacheUrl, !If [HasCacheUrlSecret, !Sub "{{resolve:secretsmanager:${CacheUrlSecret}}}", !Ref CacheUrl]]
          HEADCOUNT_REDIS_CLUSTER: !If [MakesCache, "true", !Ref CacheCluster]
          HEADCOUNT_CACHE_NAME: !If [MakesCache, !GetAtt Data.Outputs.CacheName, !Ref CacheName]
          HEADCOUNT_CACHE_USER: !If [MakesCache, !GetAtt Data.Outputs.CacheUser, !Ref CacheUser]
          HEADCOUNT_API_KEY: !Sub "{{resolve:secretsmanager:${ApiKey}:SecretString:::${ApiKeyVersion}}}"
          HEADCOUNT_API_KEY_PREVIOUS: !If [HasPreviousApiKey, !Sub "{{resolve:secretsmanager:${ApiKey}:SecretString:::${ApiKeyPreviousVersion}}}", ""]
          HEADCOUNT_VOTER_SECRET: !Sub "{{resolve:secretsmanager:${VoterSecret}:SecretString:::${VoterSecretVersion}}}"
          HEADCOUNT_VOTER_SECRET_PREVIOUS: !If [HasPreviousVoterSecret, !Sub "{{resolve:secretsmanager:${VoterSecret}:SecretString:::${VoterSecretPreviousVersion}}}", ""]
          HEADCOUNT_ALLOWED_ORIGINS: !Ref AllowedOrigins
          HEADCOUNT_TRUSTED_PROXIES: !Ref TrustedProxies
          HEADCOUNT_PUBLIC_GROUPS: !Ref PublicGroups
          HEADCOUNT_TIME_ZONE: !Ref TimeZone
          HEADCOUNT_NEW_KEYS_PER_DAY: !Ref NewKeysPerDay
          HEADCOUNT_VISITORS_PER_DAY: !Ref VisitorsPerDay
          HEADCOUNT_COLD_READS_PER_MINUTE: !Ref ColdReadsPerMinute
          HEADCOUNT_STRICT_ORIGINS: !Ref StrictOrigins
      Policies:
        - !Ref CacheAccess
        - Version: "2012-10-17"
          Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:Query]
              Resource: [!GetAtt Data.Outputs.TableArn]
      # ANY brings HEAD and OPTIONS along. A path that is shared with the admin
      # function names its methods.
      Events:
        Visits: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/v1/counters/{group}/visits"}}
        Batches: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/v1/counters/{group}/batches"}}
        History: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/v1/counters/{group}/history"}}
        Totals: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/v1/counters/{group}/totals"}}
        TotalsHistory: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/v1/counters/{group}/totals/history"}}
        Badge: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/v1/counters/{group}/badge.svg"}}
        Embed: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: /embed.js}}
        GetCounts: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/counters/{group}"}}
        HeadCounts: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: HEAD, Path: "/v1/counters/{group}"}}
        PreflightCounts: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: OPTIONS, Path: "/v1/counters/{group}"}}
        # Lambda deactivates a function in a VPC after 14 idle days, and its next call fails.
        KeepAlive:
          Type: ScheduleV2
          Properties:
            ScheduleExpression: rate(1 day)
            OmitName: true
            Input: '{"version": "2.0", "rawPath": "/embed.js", "requestContext": {"http": {"method": "HEAD"}}}'

  FlushFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
    Properties:
      Description: Stores changed counters, and runs the tasks that are due
      CodeUri: .
      MemorySize: !Ref FlushMemory
      # Time for two passes, and over before the next run.
      Timeout: 59
      # The next run does whatever a retry would.
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
      # Empty lists, unlike no VpcConfig at all, also take a function out of a VPC.
      VpcConfig:
        SubnetIds: !If [HasCounters, !Split [",", !GetAtt Network.Outputs.SubnetIds], []]
        SecurityGroupIds: !If [HasCounters, [!GetAtt Network.Outputs.FunctionSecurityGroupId], []]
      Environment:
        Variables:
          HEADCOUNT_POLLS_ONLY: !Ref PollsOnly
          HEADCOUNT_REDIS_URL: !If [MakesCache, !GetAtt Data.Outputs.CacheUrl, !If [HasCacheUrlSecret, !Sub "{{resolve:secretsmanager:${CacheUrlSecret}}}", !Ref CacheUrl]]
          HEADCOUNT_REDIS_CLUSTER: !If [MakesCache, "true", !Ref CacheCluster]
          HEADCOUNT_CACHE_NAME: !If [MakesCache, !GetAtt Data.Outputs.CacheName, !Ref CacheName]
          HEADCOUNT_CACHE_USER: !If [MakesCache, !GetAtt Data.Outputs.CacheUser, !Ref CacheUser]
          HEADCOUNT_IDLE_FLUSH_SECONDS: !Ref IdleFlushSeconds
      Policies:
        - !If [HasCounters, !Ref CacheAccess, !Ref AWS::NoValue]
        - Version: "2012-10-17"
          Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DeleteItem, dynamodb:ConditionCheckItem, dynamodb:BatchWriteItem, !If [HasCounters, dynamodb:Scan, !Ref AWS::NoValue]]
              Resource: [!GetAtt Data.Outputs.TableArn]
      Events:
        Schedule:
          Type: ScheduleV2
          Properties:
            ScheduleExpression: rate(1 minute)
            OmitName: true
            RetryPolicy: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}

  VoteFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
    Properties:
      Description: Seats voters, and reads polls
      CodeUri: .
      Environment:
        Variables:
          HEADCOUNT_API_KEY: !Sub "{{resolve:secretsmanager:${ApiKey}:SecretString:::${ApiKeyVersion}}}"
          HEADCOUNT_API_KEY_PREVIOUS: !If [HasPreviousApiKey, !Sub "{{resolve:secretsmanager:${ApiKey}:SecretString:::${ApiKeyPreviousVersion}}}", ""]
          HEADCOUNT_VOTER_SECRET: !Sub "{{resolve:secretsmanager:${VoterSecret}:SecretString:::${VoterSecretVersion}}}"
          HEADCOUNT_VOTER_SECRET_PREVIOUS: !If [HasPreviousVoterSecret, !Sub "{{resolve:secretsmanager:${VoterSecret}:SecretString:::${VoterSecretPreviousVersion}}}", ""]
          HEADCOUNT_ALLOWED_ORIGINS: !Ref AllowedOrigins
          HEADCOUNT_TRUSTED_PROXIES: !Ref TrustedProxies
      Policies:
        - Version: "2012-10-17"
          Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DeleteItem, dynamodb:ConditionCheckItem]
              Resource: [!GetAtt Data.Outputs.TableArn]
      # The gateway throttles each route by itself, so casts and reads have their own.
      Events:
        Cast: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: PUT, Path: "/v1/polls/{id}/ballot"}}
        GetBallot: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/polls/{id}/ballot"}}
        Ballot: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/v1/polls/{id}/ballot"}}
        Confirmations: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/v1/polls/{id}/confirmations"}}
        Releases: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/v1/polls/{id}/releases"}}
        GetBestTimes: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/polls/{id}/best-times"}}
        BestTimes: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/v1/polls/{id}/best-times"}}
        Guests: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/v1/polls/{id}/guests"}}
        Calendar: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/v1/polls/{id}/chosen.ics"}}
        Page: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/p/{proxy+}"}}
        Assets: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: ANY, Path: "/assets/{name}"}}
        GetPoll: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: GET, Path: "/v1/polls/{id}"}}
        HeadPoll: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: HEAD, Path: "/v1/polls/{id}"}}
        PreflightPoll: {Type: HttpApi, Properties: {ApiId: !Ref Api, Method: OPTIONS, Path: "/v1/polls/{id}"}}

  # It stays outside the VPC, which has no route to Lambda's API.
  WakeFunction:
    Type: AWS::Serverless::Function
    Condition: HasWake
    Metadata:
      BuildMethod: makefile
    Properties:
      Description: Starts instances of the vote function shortly before a poll opens
      CodeUri: .
      # Enough of a processor to open all of its connections before the first call ends.
      MemorySize: 1024
      Timeout: 59
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
      Environment:
        Variables:
          HEADCOUNT_VOTE_FUNCTION: !Ref VoteFunction
          HEADCOUNT_WAKE_INSTANCES: !Ref WakeInstances
          AWS_ENDPOINT_URL_LAMBDA: ""
      Policies:
        - Version: "2012-10-17"
          Statement:
            - Effect: Allow
              Action: [dynamodb:Query]
              Resource: [!GetAtt Data.Outputs.TableArn]
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["task#open"]
            - Effect: Allow
              Action: [lambda:InvokeFunction]
              Resource: [!GetAtt VoteFunction.Arn]
            # This action takes no resource.
            - Effect: Allow
              Action: [lambda:GetAccountSettings]
              Resource: ["*"]
      Events:
        Schedule:
          Type: ScheduleV2
          Properties:
            ScheduleExpression: rate(1 minute)
            OmitName: true
            RetryPolicy: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}

  AdminFunction:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: makefile
    Properties:
      Description: Serves the backend's calls, the console, and every path that no other function has
      CodeUri: .
      MemorySize: 512
      VpcConfig:
        SubnetIds: !If [HasCounters, !Split [",", !GetAtt Network.Outputs.SubnetIds], []]
        SecurityGroupIds: !If [HasCounters, [!GetAtt Network.Outputs.FunctionSecurityGroupId], []]
      Environment:
        Variables:
          HEADCOUNT_POLLS_ONLY: !Ref PollsOnly
          HEADCOUNT_REDIS_URL: !If [MakesCache, !GetAtt Data.Outputs.CacheUrl, !If [HasCacheUrlSecret, !Sub "{{resolve:secretsmanager:${CacheUrlSecret}}}", !Ref CacheUrl]]
          HEADCOUNT_REDIS_CLUSTER: !If [MakesCache, "true", !Ref CacheCluster]
          HEADCOUNT_CACHE_NAME: !If [MakesCache, !GetAtt Data.Outputs.CacheName, !Ref CacheName]
          HEADCOUNT_CACHE_USER: !If [MakesCache, !GetAtt Data.Outputs.CacheUser, !Ref CacheUser]
          HEADCOUNT_API_KEY: !Sub "{{resolve:secretsmanager:${ApiKey}:SecretString:::${ApiKeyVersion}}}"
          HEADCOUNT_API_KEY_PREVIOUS: !If [HasPreviousApiKey, !Sub "{{resolve:secretsmanager:${ApiKey}:SecretString:::${ApiKeyPreviousVersion}}}", ""]
          HEADCOUNT_VOTER_SECRET: !Sub "{{resolve:secretsmanager:${VoterSecret}:SecretString:::${VoterSecretVersion}}}"
          HEADCOUNT_VOTER_SECRET_PREVIOUS: !If [HasPreviousVoterSecret, !Sub "{{resolve:secretsmanager:${VoterSecret}:SecretString:::${VoterSecretPreviousVersion}}}", ""]
          HEADCOUNT_ALLOWED_ORIGINS: !Ref AllowedOrigins
          HEADCOUNT_TRUSTED_PROXIES: !Ref TrustedProxies
          HEADCOUNT_PUBLIC_GROUPS: !Ref PublicGroups
          HEADCOUNT_TIME_ZONE: !Ref TimeZone
          HEADCOUNT_NEW_KEYS_PER_DAY: !Ref NewKeysPerDay
          HEADCOUNT_VISITORS_PER_DAY: !Ref VisitorsPerDay
          HEADCOUNT_COLD_READS_PER_MINUTE: !Ref ColdReadsPerMinute
          HEADCOUNT_STRICT_ORIGINS: !Ref StrictOrigins
          HEADCOUNT_WEBHOOK_URL: !Ref WebhookUrl
          HEADCOUNT_WEBHOOK_SECRET: !If [HasWebhook, !Sub "whsec_{{resolve:secretsmanager:${WebhookSecret}:SecretString:::${WebhookSecretVersion}}}", ""]
          HEADCOUNT_WEBHOOK_SECRET_PREVIOUS: !If [HasPreviousWebhookSecret, !Sub "whsec_{{resolve:secretsmanager:${WebhookSecret}:SecretString:::${WebhookSecretPreviousVersion}}}", ""]
      Policies:
        - !If [HasCounters, !Ref CacheAccess, !Ref AWS::NoValue]
        - Version: "2012-10-17"
          Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DeleteItem, dynamodb:ConditionCheckItem, dynamodb:BatchWriteItem, !If [HasCounters, dynamodb:Scan, !Ref AWS::NoValue]]
              Resource: [!GetAtt Data.Outputs.TableArn]
            - !If
              - HasCounters
              - Effect: Allow
                Action: [dynamodb:Query]
                Resource: [!Sub "${Data.Outputs.TableArn}/index/by-ranking"]
              - !Ref AWS::NoValue
      Events:
        Default: {Type: HttpApi, Properties: {ApiId: !Ref Api}}
        # Lambda deactivates a function in a VPC after 14 idle days, and its next call fails.
        KeepAlive:
          Type: ScheduleV2
          Properties:
            ScheduleExpression: rate(1 day)
            OmitName: true
            Input: '{"version": "2.0", "rawPath": "/healthz", "requestContext": {"http": {"method": "HEAD"}}}'

  # It stays outside the VPC, which has no route to the internet.
  NotifyFunction:
    Type: AWS::Serverless::Function
    Condition: HasWebhook
    Metadata:
      BuildMethod: makefile
    Properties:
      Description: Sends ballot events to the webhook
      CodeUri: .
      Timeout: 59
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
      Environment:
        Variables:
          HEADCOUNT_WEBHOOK_URL: !Ref WebhookUrl
          HEADCOUNT_WEBHOOK_SECRET: !Sub "whsec_{{resolve:secretsmanager:${WebhookSecret}:SecretString:::${WebhookSecretVersion}}}"
          HEADCOUNT_WEBHOOK_SECRET_PREVIOUS: !If [HasPreviousWebhookSecret, !Sub "whsec_{{resolve:secretsmanager:${WebhookSecret}:SecretString:::${WebhookSecretPreviousVersion}}}", ""]
      Policies:
        - Version: "2012-10-17"
          Statement:
            # The one function that talks to the internet can read no ballot, code or key.
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DeleteItem]
              Resource: [!GetAtt Data.Outputs.TableArn]
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["outbox#*"]
            - !If
              - HasStream
              - Effect: Allow
                Action: [dynamodb:DescribeStream, dynamodb:GetRecords, dynamodb:GetShardIterator]
                Resource: [!GetAtt Data.Outputs.StreamArn]
              - !Ref AWS::NoValue
      Events:
        Schedule:
          Type: ScheduleV2
          Properties:
            ScheduleExpression: rate(1 minute)
            OmitName: true
            RetryPolicy: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}

  # The stream only brings the first try forward. Whatever it drops, the schedule sends.
  NotifyWakeUp:
    Type: AWS::Lambda::EventSourceMapping
    Condition: HasStream
    Properties:
      FunctionName: !Ref NotifyFunction
      EventSourceArn: !GetAtt Data.Outputs.StreamArn
      StartingPosition: LATEST
      BatchSize: 256
      # A batch with a try that hangs takes five seconds, and the next ones need not wait for it.
      ParallelizationFactor: 4
      MaximumRetryAttempts: 0
      MaximumRecordAgeInSeconds: 60
      FilterCriteria:
        Filters:
          - Pattern: '{"eventName": ["INSERT"], "dynamodb": {"Keys": {"pk": {"S": [{"prefix": "outbox#new#"}]}}}}'

Outputs:
  Url:
    Description: The API, and HEADCOUNT_URL for the command line. The console is at /console.
    Value: !If [HasDomain, !Sub "https://${DomainName}", !Sub "https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}"]
  ApiKeyArn:
    Description: The secret that holds the API key.
    Value: !Ref ApiKey
  VoterSecretArn:
    Description: The secret that signs voter tokens.
    Value: !Ref VoterSecret
  WebhookSecretArn:
    Condition: HasWebhook
    Description: The secret that signs events. Put whsec_ before its value.
    Value: !Ref WebhookSecret
  TableName:
    Description: The table. It outlives the stack.
    Value: !GetAtt Data.Outputs.TableName
  LogGroup:
    Description: The logs of all functions.
    Value: !Ref Logs
  DashboardName:
    Description: The CloudWatch dashboard.
    Value: !GetAtt Alarms.Outputs.DashboardName
  AlarmTopicArn:
    Description: The SNS topic to which the alarms go.
    Value: !GetAtt Alarms.Outputs.TopicArn
  CacheName:
    Condition: MakesCache
    Description: The cache that the stack made, and its IAM user.
    Value: !GetAtt Data.Outputs.CacheName
  FunctionSecurityGroupId:
    Condition: HasCounters
    Description: The security group that the cache must let in.
    Value: !GetAtt Network.Outputs.FunctionSecurityGroupId
  DomainTarget:
    Condition: HasDomain
    Description: Where DomainName must point.
    Value: !GetAtt Domain.RegionalDomainName
