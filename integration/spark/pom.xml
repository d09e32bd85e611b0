<!-- Only fetches the listener that revenue.py runs with. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>etlog</groupId>
  <artifactId>spark-listener</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>io.openlineage</groupId>
      <artifactId>openlineage-spark_2.12</artifactId>
      <version>1.53.0</version>
    </dependency>
  </dependencies>
</project>
