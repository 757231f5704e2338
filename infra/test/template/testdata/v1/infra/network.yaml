AWSTemplateFormatVersion: "2010-09-09"
Description: Headcount's network, which has no way to or from the internet

Parameters:
  VpcId:
    Description: An existing VPC, or empty to make one.
    Type: String
  SubnetIds:
    Description: Comma-separated subnets of the existing VPC.
    Type: String
  CacheSecurityGroupId:
    Description: The security group of an existing cache, or empty to make one.
    Type: String

Conditions:
  MakesVpc: !Equals [!Ref VpcId, ""]
  MakesCacheGroup: !Equals [!Ref CacheSecurityGroupId, ""]

Resources:
  Vpc:
    Type: AWS::EC2::VPC
    Condition: MakesVpc
    Properties:
      CidrBlock: 10.192.0.0/20
      EnableDnsSupport: true
      EnableDnsHostnames: true
      Tags: [{Key: Name, Value: !Ref AWS::StackName}]

  # Two, since some regions give an account no more zones than that.
  SubnetA:
    Type: AWS::EC2::Subnet
    Condition: MakesVpc
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: 10.192.0.0/22
      AvailabilityZone: !Select [0, !GetAZs ""]

  SubnetB:
    Type: AWS::EC2::Subnet
    Condition: MakesVpc
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: 10.192.4.0/22
      AvailabilityZone: !Select [1, !GetAZs ""]

  Routes:
    Type: AWS::EC2::RouteTable
    Condition: MakesVpc
    Properties:
      VpcId: !Ref Vpc

  RoutesA:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Condition: MakesVpc
    Properties:
      RouteTableId: !Ref Routes
      SubnetId: !Ref SubnetA

  RoutesB:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Condition: MakesVpc
    Properties:
      RouteTableId: !Ref Routes
      SubnetId: !Ref SubnetB

  # The one way out of the VPC, and it leads to this account's tables alone.
  DynamoDBEndpoint:
    Type: AWS::EC2::VPCEndpoint
    Condition: MakesVpc
    Properties:
      VpcId: !Ref Vpc
      VpcEndpointType: Gateway
      ServiceName: !Sub com.amazonaws.${AWS::Region}.dynamodb
      RouteTableIds: [!Ref Routes]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: "*"
            Action: ["dynamodb:*"]
            Resource: [!Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/*"]

  FunctionGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Headcount functions
      VpcId: !If [MakesVpc, !Ref Vpc, !Ref VpcId]

  CacheGroup:
    Type: AWS::EC2::SecurityGroup
    Condition: MakesCacheGroup
    Properties:
      GroupDescription: Headcount cache
      VpcId: !If [MakesVpc, !Ref Vpc, !Ref VpcId]

  # A Serverless cache announces its replicas on the second port.
  CacheIngress:
    Type: AWS::EC2::SecurityGroupIngress
    Properties:
      Description: From the Headcount functions
      GroupId: !If [MakesCacheGroup, !GetAtt CacheGroup.GroupId, !Ref CacheSecurityGroupId]
      SourceSecurityGroupId: !GetAtt FunctionGroup.GroupId
      IpProtocol: tcp
      FromPort: 6379
      ToPort: 6380

Outputs:
  SubnetIds:
    Value: !If [MakesVpc, !Sub "${SubnetA},${SubnetB}", !Ref SubnetIds]
  FunctionSecurityGroupId:
    Value: !GetAtt FunctionGroup.GroupId
  CacheSecurityGroupId:
    Value: !If [MakesCacheGroup, !GetAtt CacheGroup.GroupId, !Ref CacheSecurityGroupId]
