<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.kerf</groupId>
    <artifactId>kerf</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>adapter-amd</artifactId>
  <description>Everything that knows AMD, served from a container of its own</description>

  <dependencies>
    <dependency>
      <groupId>io.kerf</groupId>
      <artifactId>adapter-contract</artifactId>
    </dependency>
  </dependencies>
</project>
