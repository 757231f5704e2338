AWSTemplateFormatVersion: "2010-09-09"
Description: Headcount's table and cache

Parameters:
  TableName:
    Description: An existing table, or empty to make one.
    Type: String
  CacheSubnetIds:
    Description: Comma-separated subnets for the cache, or empty to make none.
    Type: String
  CacheSecurityGroupId:
    Description: The cache's security group.
    Type: String
  Stream:
    Description: Whether the table has a stream.
    Type: String
    Default: "false"
    AllowedValues: ["false", "true"]
  TableWarmReads: {Type: Number, Default: 0}
  TableWarmWrites: {Type: Number, Default: 0}
  IndexWarmWrites: {Type: Number, Default: 0}
  CacheMaxGigabytes: {Type: Number, Default: 5}
  CacheMinEcpu: {Type: Number, Default: 0}

Conditions:
  MakesTable: !Equals [!Ref TableName, ""]
  MakesCache: !Not [!Equals [!Ref CacheSubnetIds, ""]]
  HasStream: !And [!Condition MakesTable, !Equals [!Ref Stream, "true"]]
  WarmsReads: !Not [!Equals [!Ref TableWarmReads, "0"]]
  WarmsWrites: !Not [!Equals [!Ref TableWarmWrites, "0"]]
  WarmsIndex: !Not [!Equals [!Ref IndexWarmWrites, "0"]]

Resources:
  # Its name is generated, so a retained table never blocks a new stack.
  Table:
    Type: AWS::DynamoDB::Table
    Condition: MakesTable
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      DeletionProtectionEnabled: true
      PointInTimeRecoverySpecification:
        PointInTimeRecoveryEnabled: true
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: ranking, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      GlobalSecondaryIndexes:
        - IndexName: by-ranking
          KeySchema:
            - {AttributeName: pk, KeyType: HASH}
            - {AttributeName: ranking, KeyType: RANGE}
          Projection: {ProjectionType: ALL}
          WarmThroughput: !If [WarmsIndex, {WriteUnitsPerSecond: !Ref IndexWarmWrites}, !Ref AWS::NoValue]
      WarmThroughput: !If
        - WarmsReads
        - ReadUnitsPerSecond: !Ref TableWarmReads
          WriteUnitsPerSecond: !If [WarmsWrites, !Ref TableWarmWrites, !Ref AWS::NoValue]
        - !If [WarmsWrites, {WriteUnitsPerSecond: !Ref TableWarmWrites}, !Ref AWS::NoValue]
      # Keys only, so that its reader sees no item's contents.
      StreamSpecification: !If [HasStream, {StreamViewType: KEYS_ONLY}, !Ref AWS::NoValue]

  # ElastiCache generates no names, and takes 40 lower-case characters at most,
  # which a stack's name need not be. The end of the stack's id always is.
  # IAM authentication needs the user's id and name to be the same.
  CacheUser:
    Type: AWS::ElastiCache::User
    Condition: MakesCache
    Properties:
      Engine: valkey
      UserId: !Sub ["headcount-${Id}", {Id: !Select [4, !Split ["-", !Select [2, !Split [/, !Ref AWS::StackId]]]]}]
      UserName: !Sub ["headcount-${Id}", {Id: !Select [4, !Split ["-", !Select [2, !Split [/, !Ref AWS::StackId]]]]}]
      AuthenticationMode: {Type: iam}
      AccessString: on ~headcount:* +@all

  # A Valkey group needs no default user, so nobody gets in without IAM.
  CacheUsers:
    Type: AWS::ElastiCache::UserGroup
    Condition: MakesCache
    Properties:
      Engine: valkey
      UserGroupId: !Ref CacheUser
      UserIds: [!Ref CacheUser]

  # No snapshots: the table has all but the last seconds, and seeds a new cache.
  Cache:
    Type: AWS::ElastiCache::ServerlessCache
    Condition: MakesCache
    Properties:
      Engine: valkey
      ServerlessCacheName: !Ref CacheUser
      UserGroupId: !Ref CacheUsers
      SubnetIds: !Split [",", !Ref CacheSubnetIds]
      SecurityGroupIds: [!Ref CacheSecurityGroupId]
      CacheUsageLimits:
        DataStorage: {Maximum: !Ref CacheMaxGigabytes, Unit: GB}
        # Only a 0 removes a minimum. Leaving the property out fails the update, or keeps the minimum billed.
        ECPUPerSecond: {Minimum: !Ref CacheMinEcpu}

Outputs:
  TableName:
    Value: !If [MakesTable, !Ref Table, !Ref TableName]
  TableArn:
    Value: !If [MakesTable, !GetAtt Table.Arn, !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${TableName}"]
  StreamArn:
    Condition: HasStream
    Value: !GetAtt Table.StreamArn
  CacheUrl:
    Condition: MakesCache
    Value: !Sub rediss://${Cache.Endpoint.Address}:6379
  CacheName:
    Condition: MakesCache
    Value: !Ref Cache
  CacheArn:
    Condition: MakesCache
    Value: !GetAtt Cache.ARN
  CacheUser:
    Condition: MakesCache
    Value: !Ref CacheUser
  CacheUserArn:
    Condition: MakesCache
    Value: !GetAtt CacheUser.Arn
