<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.kerf</groupId>
    <artifactId>kerf</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>api</artifactId>
  <description>The model of a GPU and the adapter contract, free of the Kubernetes client</description>

  <dependencies>
    <dependency>
      <groupId>io.kerf</groupId>
      <artifactId>cdi</artifactId>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-annotations</artifactId>
    </dependency>
    <dependency>
      <groupId>org.snakeyaml</groupId>
      <artifactId>snakeyaml-engine</artifactId>
    </dependency>
  </dependencies>
</project>
